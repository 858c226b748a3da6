"""Tables in and out: files, and the frames that people hold."""
