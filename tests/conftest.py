import os

from hypothesis import HealthCheck, settings

# Tests run side by side on small tables, where OpenMP's threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    from benchmarks.mlxtend_repair import repair_mlxtend  # loads OpenMP, so after its setting

    repair_mlxtend()
