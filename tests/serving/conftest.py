import pytest

from mxbridge._jvm import java_class


@pytest.fixture(autouse=True)
def cache(tmp_path_factory):
    """A cache of the test's own. It is a function that lists the copies there."""
    root, system = tmp_path_factory.mktemp("cache"), java_class("java.lang.System")
    system.setProperty("mxbridge.cache", str(root))

    def copies():
        return sorted(root.glob("*/*"))

    copies.root = root
    yield copies
    system.clearProperty("mxbridge.cache")
