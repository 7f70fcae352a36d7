import pytest

from public_surface import SURFACES, public_modules, recorded


@pytest.mark.parametrize("surface", SURFACES)
def test_the_public_surface_is_as_recorded(surface):
    present = set(SURFACES[surface]())
    assert not sorted(recorded(surface) - present), "gone or changed, which breaks users"
    assert not sorted(present - recorded(surface)), "new: hide these, or record them with `make surface`"


def test_every_public_module_says_what_it_exports():
    silent = {module.__name__ for module in public_modules() if not hasattr(module, "__all__")}
    assert silent == {"mx_rec", "mx_rec.optimizers"}  # which only hold other modules
