"""Fake values for the slots in a set of notes.

A slot is a name (`pw`, `email`), an alphabet and a length (`hex32`), or a number with `#` for each digit.
"""

import base64
import json
import random
import re
import string
import uuid

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "b64": ALNUM + "+/",
    "base32": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "letters": string.ascii_lowercase,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "url": ALNUM + "-_",
}
SIZED = re.compile(f"({'|'.join(ALPHABETS)})([0-9]+)")
WORDS = [
    "amber",
    "badger",
    "cobalt",
    "dragon",
    "falcon",
    "glacier",
    "harbor",
    "juniper",
    "lantern",
    "meadow",
    "otter",
    "pepper",
    "summer",
    "walnut",
]
GIVEN = [
    "aiko",
    "bruno",
    "chloe",
    "dmitri",
    "elena",
    "farid",
    "greta",
    "hassan",
    "ingrid",
    "jorge",
    "keiko",
    "lucas",
    "mei",
    "noor",
    "olga",
    "priya",
]
FAMILY = [
    "almeida",
    "becker",
    "chen",
    "dubois",
    "eriksen",
    "fujita",
    "garcia",
    "haddad",
    "ivanova",
    "kowalski",
    "larsen",
    "moreau",
    "okafor",
]
DOMAINS = [
    "gmail.com",
    "outlook.com",
    "proton.me",
    "yahoo.co.jp",
    "gmx.de",
    "qq.com",
    "brightwell.io",
    "nordvik.se",
    "uni-bonn.de",
]


def draw(slot: str, rng: random.Random) -> str:
    if slot in NAMED:
        return NAMED[slot](rng)
    if sized := SIZED.fullmatch(slot):
        return "".join(rng.choices(ALPHABETS[sized[1]], k=int(sized[2])))
    if "#" not in slot:
        raise ValueError(f"Unknown slot: {slot}")
    return re.sub("#", lambda _: rng.choice("123456789"), slot)


def password(rng: random.Random, symbols: str) -> str:
    """One that a person made up or that a manager generated."""
    first, second = rng.sample(WORDS, 2)
    symbol, number = rng.choice(symbols), rng.randint(10, 2029)
    styles = [
        f"{first.title()}{number}{symbol}",
        f"{first.title()}{symbol}{second.title()}{number}",
        f"{first}{second}{number}",
        f"{first.title().translate(str.maketrans('aeo', '430'))}{symbol}{second}",
        draw("alnum14", rng),
        draw("alnum6", rng) + symbol + draw("alnum9", rng),
    ]
    return rng.choice(styles)


def generated(rng: random.Random) -> str:
    """As a manager draws one with all symbols switched on."""
    return "".join(rng.choices(ALNUM + "!@#$%^&*()-_=+[]{}:;,.<>/?~", k=rng.randint(12, 24)))


def user(rng: random.Random) -> str:
    given, family = rng.choice(GIVEN), rng.choice(FAMILY)
    return rng.choice([f"{given}.{family}", given[0] + family, f"{given}_{family}{rng.randint(1, 99)}", given])


def jwt(rng: random.Random) -> str:
    parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": draw("digits8", rng)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, draw("url43", rng)])


def card(rng: random.Random) -> str:
    body = rng.choice(["45", "49", "52", "54"]) + draw("digits13", rng)
    doubled = sum(sum(divmod(int(digit) * 2, 10)) for digit in body[::2])
    return body + str(-(doubled + sum(map(int, body[1::2]))) % 10)


def iban(rng: random.Random) -> str:
    country, size = rng.choice([("DE", 18), ("ES", 20), ("AT", 16), ("PL", 24)])
    account = draw(f"digits{size}", rng)
    number = int("".join(str(int(sign, 36)) for sign in f"{account}{country}00"))
    return f"{country}{98 - number % 97:02}{account}"


def cpf(rng: random.Random) -> str:
    digits = [rng.randrange(10) for _ in range(9)]
    for _ in range(2):
        digits.append(sum(digit * weight for weight, digit in enumerate(reversed(digits), 2)) * 10 % 11 % 10)
    return "{}{}{}.{}{}{}.{}{}{}-{}{}".format(*digits)


def chinese_id(rng: random.Random) -> str:
    body = draw("11010519##0#1####", rng)
    return body + "10X98765432"[sum(int(digit) * 2 ** (17 - at) for at, digit in enumerate(body)) % 11]


def in_fours(value: str) -> str:
    return " ".join(re.findall(".{1,4}", value))


NAMED = {
    "pw": lambda rng: password(rng, "!@#$%&*-_"),
    "pwx": lambda rng: rng.choice([password(rng, "!@#$%&*.+^"), generated(rng)]),
    "pwa": lambda rng: password(rng, "!-_"),  # needs no quoting in a URL or a command
    "phrase": lambda rng: "-".join(rng.sample(WORDS, 4)),
    "uuid": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "jwt": jwt,
    "basic": lambda rng: base64.b64encode(f"{user(rng)}:{password(rng, '!')}".encode()).decode(),
    "mark": lambda rng: "",  # splits a marker that scanners would take for a key
    "user": user,
    "name": lambda rng: f"{rng.choice(GIVEN)} {rng.choice(FAMILY)}".title(),
    "email": lambda rng: f"{user(rng)}@{rng.choice(DOMAINS)}",
    "ssn": lambda rng: draw("4##-##-####", rng),
    "card": card,
    "cardspaced": lambda rng: in_fours(card(rng)),
    "iban": iban,
    "ibanspaced": lambda rng: in_fours(iban(rng)),
    "cpf": cpf,
    "cnid": chinese_id,
    "ip": lambda rng: draw("8#.1##.##.1##", rng),
}
