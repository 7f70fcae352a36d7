import re
import zipfile
from pathlib import Path

from mxbridge._jvm import JARS
from run_gradle import ROOT

NOTICE = (ROOT / "NOTICE").read_text(encoding="utf-8")
BUNDLED = [jar for jar in JARS.glob("*.jar") if not jar.name.startswith("mxbridge-")]


def listed(section):
    """The names that head the entries of one section."""
    headings = re.findall(r"^  ([\w, -]+)$", section, re.MULTILINE)
    return {name for heading in headings for name in re.findall(r"[\w-]+", heading)}


def test_the_notice_lists_exactly_the_bundled_jars():
    jars, _ = NOTICE.split("\nNative libraries")
    assert listed(jars) == {re.split(r"-\d", jar.name)[0] for jar in BUNDLED}


def test_the_notice_lists_every_linux_library_inside_them():
    entries = [Path(entry).name for jar in BUNDLED for entry in zipfile.ZipFile(jar).namelist()]
    libraries = {entry.split(".")[0] for entry in entries if re.fullmatch(r"lib.*\.so[.\d]*", entry)}
    assert libraries
    assert libraries <= listed(NOTICE.split("\nNative libraries")[1])


def test_the_notice_names_exactly_the_licence_texts_that_are_shipped():
    assert set(re.findall(r"licenses/(\S+\.txt)", NOTICE)) == {text.name for text in (ROOT / "licenses").iterdir()}
