"""Fake secrets and personal data, drawn at run time so that none is ever committed."""

import random
import re
import string

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "d": string.digits,
    "u": string.ascii_uppercase + string.digits,
    "l": string.ascii_letters,
    "b": string.ascii_letters + string.digits + "+/",
}


def card(rng):
    body = "4" + "".join(rng.choices(string.digits, k=14))
    total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(reversed(body)))
    return " ".join(re.findall("....", f"{body}{-total % 10}"))


def iban(rng):
    account = "".join(rng.choices(string.digits, k=18))
    return f"DE{98 - int(account + '131400') % 97:02}{account}"


def password(rng):
    return (
        rng.choice(["Walnut", "Tundra", "Quartz"])
        + rng.choice(["", "-"])
        + rng.choice(["Otter", "river"])
        + f"{rng.randint(10, 999)}{rng.choice('!#%')}"
    )


_NAMED = {"card": card, "iban": iban, "pw": password, "test-card": lambda _: " ".join(["4242"] * 4), "": lambda _: ""}


def fill(template, seed=1):
    """«a:20» is twenty random characters, «xa:20» twenty crosses, «pw» a password and «» nothing."""
    rng = random.Random(f"{seed}{template}")

    def draw(match):
        name, _, count = match[1].partition(":")
        if not count:
            return _NAMED[name](rng)
        return "x" * int(count) if name[0] == "x" else "".join(rng.choices(_ALPHABETS[name], k=int(count)))

    return re.sub("«(.*?)»", draw, template)


def token(seed=1):
    return fill("ghp_«a:36»", seed)


def address(seed=1):
    return fill("«l:6».«l:5»@«l:7».org", seed).lower()


def private_key(seed=1):
    return fill(
        "-----BEGIN RSA PRI«»VATE KEY-----\n" + "«b:64»\n" * 4 + "«b:11»=\n-----END RSA PRI«»VATE KEY-----", seed
    )
