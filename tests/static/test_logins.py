import json

import pytest

from depgap.static.logins import login_of, mask_logins, without_login


@pytest.mark.parametrize("login", ["token", "me:s3cret", "me@example.com:p@ss", "me:a#b?c"])
def test_a_login_leaves_no_part_of_itself(login):
    url = f"https://{login}@index.example/@scope/name"
    assert login_of(url) == login
    assert without_login(url) == "https://index.example/@scope/name"
    assert json.loads(mask_logins(json.dumps([url]))) == ["https://****@index.example/@scope/name"]


def test_an_address_later_in_the_text_is_no_login():
    text = 'see https://index.example or write to "me@example.com"'
    assert mask_logins(text) == text
