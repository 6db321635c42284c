import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker. The contracts share one, or two would compile every kernel."""
    for item in items:
        together = item.path.parent.name == "contracts"
        item.add_marker(pytest.mark.xdist_group("contracts" if together else item.path.stem))
