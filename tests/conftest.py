import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file on one worker. The contracts share one, or two would compile every kernel.

    The project's checks are slow and share little, so they go one by one to any idle worker.
    """
    for item in items:
        folder = item.path.parent.name
        if folder != "project":
            group = folder if folder == "contracts" else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))
