"""The fitted result of a script: formulas to replay, invert, explain and save."""
