"""The yearly download rankings from before any release on PyPI bundled one."""

import json
import subprocess
from collections import Counter
from pathlib import Path

from packaging.utils import canonicalize_name

REPOSITORY = "https://github.com/hugovk/top-pypi-packages"
# By the month in which the ranking's 365 days end.
COMMITS = {
    "2018-02": "d0ff9b1175324e91ab81fed7758c32ccd01b756a",
    "2019-01": "2cdc0233e1eb17cae034e09531e1c36a2ea15273",
    "2020-01": "c758daa756deb6ecc6af527f7727cfdc1948375b",
    "2021-04": "32f234b08ae345e0085edbc9fb0304854d1cd1ec",
}
# Mirrors download every release, so one busy year was then enough to rank a package that nobody used.
_FEWEST_YEARS = 2


def download(work: Path) -> None:
    subprocess.run(["git", "init", "--quiet", "--bare", work], check=True)
    subprocess.run(["git", "-C", work, "fetch", "--quiet", "--depth=1", REPOSITORY, *COMMITS.values()], check=True)


def read_long_ranked(work: Path) -> set[str]:
    years: Counter[str] = Counter()
    for commit in COMMITS.values():
        ranking = subprocess.check_output(["git", "-C", work, "show", f"{commit}:top-pypi-packages-365-days.json"])
        years.update({canonicalize_name(row["project"]) for row in json.loads(ranking)["rows"]})
    return {name for name, count in years.items() if count >= _FEWEST_YEARS}
