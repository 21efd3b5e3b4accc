import json

import pytest

from depgap.static.logins import WITHHELD_URL, login_of, mask_logins, public_url, tokens_in, without_login


@pytest.mark.parametrize("login", ["token", "me:s3cret", "me@example.com:p@ss", "me:a#b?c"])
def test_a_login_leaves_no_part_of_itself(login):
    url = f"https://{login}@index.example/@scope/name"
    assert login_of(url) == login
    assert without_login(url) == "https://index.example/@scope/name"
    assert json.loads(mask_logins(json.dumps([url]))) == ["https://****@index.example/@scope/name"]


def test_an_address_later_in_the_text_is_no_login():
    text = 'see https://index.example or write to "me@example.com"'
    assert mask_logins(text) == text


@pytest.mark.parametrize(
    ("path", "token"),
    [
        ("/{}/shop/python/simple/", "Zx81kQpw03LmNa7c"),
        ("/{}/shop/", "2fT9a-KpqLx0WmZ"),
        ("/F/shop/auth/{}/npm/", "3f2a9c1e-77b0-4d1c-9a55-0c1de2f3a4b5"),
        ("/priv/{}/maven2", "deadbeefcafe"),
        ("/{}/simple", "LETMEINNOW"),
        ("/simple?access={}", "open"),
    ],
)
def test_a_registry_whose_url_holds_a_token_is_withheld(path, token):
    url = "https://index.example" + path.format(token)
    assert (tokens_in(url), public_url(url)) == ([token], WITHHELD_URL)


@pytest.mark.parametrize(
    "path",
    [
        "/artifactory/api/pypi/pypi-remote/simple",
        "/repository/maven-public/",
        "/api/v4/projects/48151623/packages/pypi/simple",
        "/whl/nightly/cu121",
        "/root/ThirdParty/+simple/",
        "/pypi/2025-03-01/simple",
        "/repository/libs-SNAPSHOT-local",
        "/shop/_packaging/3f2a9c1e-77b0-4d1c-9a55-0c1de2f3a4b5/npm/registry/",
    ],
)
def test_the_names_in_a_registrys_path_are_no_tokens(path):
    assert public_url(f"https://me:pw@index.example{path}") == f"https://index.example{path}"
