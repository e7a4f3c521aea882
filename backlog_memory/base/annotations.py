"""GitHub's workflow commands, which put a remark on a line of a pull request."""


def annotation(level: str, message: str, **properties: object) -> str:
    said = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items())
    return f"::{level}{' ' if said else ''}{said}::{_escaped(message)}"


def _escaped(text: str, special: str = "") -> str:
    return "".join(f"%{ord(char):02X}" if char in "%\r\n" + special else char for char in text)
