"""A text under scan, with what surrounds a place in it: its tables, and the words for credentials in any language."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from backlog_memory.base.patterns import regex
from backlog_memory.base.text import split_lines

_SEPARATORS = ("\t", ";", ",", "  ")
_LONGEST_HEADING = 40

# A stem also stands for the words that begin with it. An underscore stands for a space, a hyphen or itself.
# Some are here only so that a shorter stem inside them does not count.
_STEMS = {
    "password": """passwort passwört kennwort mot_de_passe mots_de_passe motdepasse mdp contraseña contrasena
        senha palavra_passe wachtwoord hasło hasła haslo heslo lösenord adgangskode kodeord passord salasana
        jelszó jelszav parola parolă şifre sifre mật_khẩu kata_sandi lozinka парол κωδικός סיסמ كلمة_المرور
        كلمة_السر كلمة_مرور رمز_عبور पासवर्ड পাসওয়ার্ড รหัสผ่าน 密码 密碼 口令 パスワード パスフレーズ 暗証番号
        비밀번호 비번 패스워드 암호 گذرواژه kata_laluan contrasenya nenosiri""",
    "secret": """geheimnis secreto segredo segreto sekret clave секрет 密钥 秘钥 密鑰 金鑰 私钥 シークレット
        秘密鍵 시크릿 🔑""",
    "token": "jeton токен 令牌 權杖 トークン 토큰 टोकन โทเค็น טוקן رمز_الوصول",
    "key": """schlüssel schluessel clé clef chave chiave llave sleutel klucz klíč nyckel nøgle nøkkel anahtar khóa
        kunci ключ مفتاح מפתח कुंजी キー 鍵 키""",
    "credentials": """zugangsdaten anmeldedaten identifiants credenciales credenciais credenziali inloggegevens
        учётные_данные учетные_данные 凭证 凭据 認証情報""",
    "login": """anmeld einlogg connexion iniciar_sesión acceso acesso accesso zugang логин вход доступ 登录 登入
        ログイン 로그인""",
    "user": """benutzer utilisateur usuario usuário utente gebruiker użytkownik пользовател 用户 账号 帐号
        ユーザー アカウント 계정""",
    "public": "öffentlich publique pública público pubblica publiek publiczn публичн открыт 公開 公开 공개",
    "public key": "公钥 公鑰",
    "hash": """fingerabdruck empreinte huella impronta prüfsumme отпечаток хеш хэш 指纹 哈希 摘要 校验 ハッシュ
        フィンガープリント 해시 지문""",
    "commit": "коммит 提交 コミット 커밋",
    "cache": "caché кеш кэш 缓存 キャッシュ 캐시",
    "encryption": "암호화 verschlüssel şifrele",
    "name": "nombre имя назван 名称 名前 이름 字段 フィールド 필드",
    "reset": "重置 リセット 재설정",
    "policy": "richtlinie 策略 规则 ポリシー 정책",
    "example": "beispiel exemple ejemplo exemplo esempio voorbeeld пример 示例 例如 예시",
    "version": "versión versão versie wersj верси прошивк 版本 固件 バージョン ファームウェア 버전 펌웨어",
    "part": """artikel teilenummer bestell rechnung commande référence pièce facture pedido pieza factura fatura
        артикул заказ 订单 单号 型号 料号 编号 型番 品番 注文 주문 부품""",
    "phone": """telefon telefoon téléphone tél teléfono telefone handy rufnummer rückruf durchwahl portable móvil
        movil celular cellulare telemóvel mobil komórk puhelin điện_thoại sđt telepon телефон тел моб هاتف جوال
        טלפון फ़ोन फोन मोबाइल โทร 电话 電話 手机 手機 联系方式 携帯 連絡先 전화 휴대폰 핸드폰 연락처""",
    "call": """anruf erreich appel joignable llamar llame llamad ligar ligue chiama zadzwoń звон позвон 联系 致电
        拨打 連絡 연락""",
    "national id": """sozialversicherungsnummer steuer_id personalausweis ausweisnummer sécurité_sociale
        seguro_social seguridad_social codice_fiscale personnummer снилс 身份证 身分證 社保号 社会保障番号
        マイナンバー 주민등록번호 kimlik_no henkilötunnus fødselsnummer rodné_číslo isikukood asmens_kodas personas_kods
        kennitala rijksregisternummer burgerservicenummer teudat_zehut cédula егн""",
    "personal id": "инн",
    "passport": "reisepass passeport pasaporte passaporte passaporto паспорт 护照 パスポート 여권",
    "bank account": "kontonummer 银行账号 口座番号 계좌",
    "birthday": "geburtsdatum naissance nacimiento nascimento nascita рождения 生日 生年月日 생년월일",
    "born": "geboren 出生",
    "package": "패키지",
}
_MEANINGS = {stem: meaning for meaning, stems in _STEMS.items() for stem in stems.split()}
_SHORTEST_IN_COMPOUNDS = 7  # as in Datenbankpasswort; a shorter stem would turn up inside unrelated words
_FIRST_UNSPACED = "\u0590"  # scripts from Hebrew onwards join a word to its article or its neighbours

# What stands between a name and its value where English has "is" or "to".
COPULA = (
    r"(?:\b(?:ist|lautet|war|sind|auf|jetzt|nun|est|sont|était|désormais|maintenant|es|son|era|ahora|é|são|agora|è|ora"
    r"|nu|är|er|jest|teraz|je|este|adalah|là|это|теперь|будет|був|είναι|هي|هو|היא|हो)"
    r"|(?:[设設][置定]?|修?改|更?换|更新)?[是为為成はがをに는은가이를을]了?|คือ)"
)
# And where it has "for" or "of".
PREPOSITION = (
    r"(?:(?:für|vo[mn]|zu[mr]?|de[lrs]?|d[aiou]s?|della|pour|para|per|voor|van|dla|för|till?|untuk|của|cho|для|от|к)\b)"
)

# Stands in for a script that is written without spaces. Patterns take it for white space, so a value ends there.
BREAK = "\x1f"

INLINE_TAG = r"</?(?:b|i|em|strong|code|br ?/?)>"  # HTML for emphasis, which rules know as markdown

_NARROW = {0: " ", 0xA0: " ", 0x202F: " ", 0x3000: " ", 0x2011: "-", 0x2013: "-"}
_FULL_WIDTH, _FULL_WIDTH_SHIFT = range(0xFF01, 0xFF5F), 0xFEE0
_BREAKING = (
    range(0x0E00, 0x1200),  # Thai to Hangul jamo
    range(0x200B, 0x2010),  # zero-width spaces and direction marks
    range(0x2600, 0x27C0),  # symbols
    range(0x2E80, 0xD800),  # Chinese, Japanese and Korean, with their punctuation
    range(0xF900, 0x110000),  # more of those, and emoji
)
_REACH = 120
_LINE_MARKS = " \t>*-+"

PASSWORD = (
    r"pass(?:word|wd|wort|phrase|code)s?|(?<![a-z])(?:pass(?<!(?:irst|cond|hird|inal|next|ests|ecks) pass)|psk|p/w)"
    r"|pwd?|(?-i:Pass)|(?-i:(?<=[A-Z])PASS)|(?:require|store|key|root|admin|user|db|bind|ssh|smtp|ftp|sql)pass"
    r"|masterauth|authtok|securestring"
)
TOKEN = (
    r"secrets?|tokens?|credentials?|creds|(?<=api[ _-])keys|key"
    r"|(?<![a-z])(?:pat|auth|bearer|cookie|session(?:_?id)?|sig|pepper)|(?-i:Cookie)"
)
SUFFIX = r"(?:[_.-]?(?:\d|prod(?:uction)?|staging|dev|test|live|value|base|hex|b64|old|new|data|string)){0,2}"
NAMES_PASSWORD = regex(rf"(?i)(?:{PASSWORD})(?![a-z])")
# The words that make a key, a token, a secret or a password something that anyone may know.
_HARMLESS_KINDS = {
    "key": """public pub publishable primary foreign cache sort partition idempotency object s3 row host site gpg pgp
        dedup dedupe deduplication lookup issue project routing design existing kms shard unique composite surrogate
        hash range lock redis message record translation i18n flag verify verifying next request duplicate
        socket such""",
    "token": """page next continuation sync cursor design idempotency lock fencing resume pagination request key
        publishable public""",
    "secret": "existing hashed",
    "password": "forgot show hide toggle",
}
_PUBLIC_KIND = regex(r"(?i:public)\w{0,24}$|[Pp]ublic (?:signing|verification|encryption|ssh|rsa|deploy) $")
_LAST_WORD = regex(r"([A-Z]?[a-z]+\d*n?|[A-Z]+\d*)[\s_-]{0,2}$")
# Nouns for what is random but no secret. Those of the second kind count only right before a value.
_HARMLESS = (
    r"sha-?\d*|md5|blake\w*|hash\w*|digest|checksum|integrity|etag|fingerprint|thumbprint|[gu]?u?ids?|identifier|ulid"
    r"|ksuid|cid|nanoid|nonce|public|publishable|pub|pub_?key|ssh-\w+|ecdsa-[\w-]+|site[_ -]?key|idempotency|kid"
    r"|certificate|dkim|dnskey|modulus|recipient|pinned|kty|crv|jwks?"
)
_HARMLESS_NEXT_TO_IT = (
    r"commit|rev|revision|trace|span|request|cursor|address|slug|signature|page_?token|id-\d|serial|ce?rt|challenge"
    r"|verification|peer|pins?|salt|iv|base64|encoded|build|image|object"
)
_HARMLESS_IN_NAME = r"(?-i:Id|ID|Hash|Cursor|Public\w*)"
MENTIONS_HARMLESS = regex(rf"(?i)(?:(?<![a-z])(?:{_HARMLESS})|{_HARMLESS_IN_NAME})(?![a-z])")
HARMLESS_LEAD = regex(
    rf"""(?i)(?:(?<![a-z])(?:{_HARMLESS}|{_HARMLESS_NEXT_TO_IT})|{_HARMLESS_IN_NAME}|"[nxy]")"""
    rf"(?:[\s_-]{{0,3}}(?:is|was|of|key|value|as|to|{COPULA})){{0,3}}[\W_]{{0,8}}$"
)
NAMES_AN_EXAMPLE = regex(r"(?i)\b(?:example|sample|dummy|placeholder|fake|fictional|format|e\.g\.|specimen|docs)\b")


class Cell:
    def __init__(self, text: str, start: int, heading: str) -> None:
        self.text, self.start = text, start
        self.heading = heading  # empty in the first row


def table_rows(text: str) -> Iterator[list[Cell]]:
    offset, separator, headings = 0, "", [""]
    for line in split_lines(text):
        cells = _split(line, separator, offset) if separator and separator in line else []
        if separator and "---" in line and not line.strip("-+ \r\n"):
            pass  # a ruler under the headings
        elif cells and (separator == "|" or len(cells) == len(headings)):
            padded = headings + [""] * len(cells)
            yield [Cell(cell, start, heading) for (cell, start), heading in zip(cells, padded, strict=False)]
        elif separator := _separator_of_headings(line, text[offset + len(line) : offset + len(line) + 8]):
            cells = _split(line, separator, offset)
            headings = [cell[-_LONGEST_HEADING:] for cell, _ in cells]
            if separator == "|":  # such a row means something without a heading, too
                yield [Cell(cell, start, "") for cell, start in cells]
        offset += len(line)


def _separator_of_headings(line: str, following: str) -> str:
    if "|" in line:
        is_ruled = "--" in following or "-|" in following.replace(" ", "")
        is_names = all(name.strip().isidentifier() for name in line.split("|"))  # as sqlite3 and `psql -A` print them
        return "|" if is_ruled or is_names or line.rstrip().endswith("|") else ""  # or else it is a shell's pipe
    for separator in _SEPARATORS:
        names = line.strip().split(separator)
        if len(names) > 1 and all(len(name.split()) <= 3 and "=" not in name and ":" not in name for name in names):
            return separator
    return ""


def _split(line: str, separator: str, offset: int) -> list[tuple[str, int]]:
    """List each cell's text, without padding and quotes, and where it starts."""
    if separator == "  ":
        pattern = r"(\S+(?: \S+)*)"
    elif separator == "|":
        pattern = r"(?:^\s*(?:[->] )?\||^|\|)([^|]*)"
    else:
        pattern = rf'(?:^|{separator})( ?"[^"]*"|[^{separator}]*)'
    cells = []
    for field in re.finditer(pattern, line):
        cell = field[1].strip().strip("`\"'")
        cells.append((cell, offset + field.start(1) + field[1].index(cell)))
    return cells


def stems_in(lowered: str) -> list[str]:
    joined = lowered.replace(" ", "_").replace("-", "_")
    return [stem for stem in _MEANINGS if stem in joined]


def meaning_of(stem: str) -> str:
    return _MEANINGS[stem]


def translator(stems: list[str]) -> Callable[[str], str]:
    """Return a function that puts the words with these stems into English."""
    stems = sorted(stems, key=len, reverse=True)
    pattern = re.compile("|".join(f"({_word_pattern(stem)})" for stem in stems), re.IGNORECASE)

    def in_english(word: re.Match[str]) -> str:
        return f" {_MEANINGS[stems[(word.lastindex or 1) - 1]]} "

    return lambda text: re.sub(" {2,}", " ", pattern.sub(in_english, text))


def _word_pattern(stem: str) -> str:
    spelling = stem.replace("_", "[ _-]")
    if stem[0] >= _FIRST_UNSPACED:
        return spelling
    opening = "" if len(stem) >= _SHORTEST_IN_COMPOUNDS else r"(?<![^\W_])"
    ending = rf"[^\W\d_]{{0,{len(stem)}}}" if len(stem) > 3 else ""
    return opening + spelling + ending + r"(?![^\W\d_])"


class Detected(NamedTuple):
    kind: str
    start: int
    end: int


def _narrowed(char: str) -> str:
    code = ord(char)
    return chr(code - _FULL_WIDTH_SHIFT) if code in _FULL_WIDTH else _NARROW.get(code, char)


def _folded(char: str) -> str:
    narrow = _narrowed(char)
    if narrow != char:
        return BREAK if narrow in ",;!?()" else narrow  # no space follows a full-width mark
    return BREAK if any(ord(char) in block for block in _BREAKING) else char


class Passage:
    def __init__(self, original: str) -> None:
        is_plain = original.isascii() and "\0" not in original
        unusual = [] if is_plain else [char for char in set(original) if not "\0" < char <= "~"]
        folding = {ord(char): _folded(char) for char in unusual if _folded(char) != char}
        self._original = original
        self._claimed = bytearray(len(original))
        self._narrowing = {code: _narrowed(chr(code)) for code in folding}
        self._stems = stems_in(original.lower())
        self.text = original.translate(folding) if folding else original  # with the same offsets
        self.lowered = " ".join([self.text.lower(), *map(meaning_of, self._stems)])  # only for hints

    def mentions(self, hints: Iterable[str]) -> bool:
        return any(hint in self.lowered for hint in hints)

    def is_claimed(self, start: int, end: int) -> bool:
        return self._claimed.find(1, start, end) >= 0

    def claim(self, span: Detected) -> bool:
        """Take a stretch of the text for one finding. False if another has part of it."""
        if span.end <= span.start or self.is_claimed(span.start, span.end):
            return False
        self._claimed[span.start : span.end] = b"\1" * (span.end - span.start)
        return True

    @cached_property
    def rows(self) -> list[list[Cell]]:
        return list(table_rows(self._original))

    @cached_property
    def _headings(self) -> dict[int, str]:
        return {cell.start: cell.heading for row in self.rows for cell in row}

    def heading(self, start: int) -> str:
        """Return the heading, in English, of the cell that opens at `start`, if one does."""
        return self.in_english(self._headings.get(start, ""))

    def lead(self, start: int) -> str:
        """Return what introduces the value at `start`, in English: its line, or the line above if it opens its own."""
        *above, line = self._original[max(0, start - 2 * _REACH) : start].split("\n")
        if not line.strip(_LINE_MARKS + "\"'`0123456789."):
            line = f"{_introduction(above)}\n{line.lstrip(_LINE_MARKS)}"
        return self.in_english(line[-_REACH:])

    def line_above(self, start: int) -> str:
        *above, _ = self._original[max(0, start - 2 * _REACH) : start].split("\n")
        return self.in_english(above[-1].strip()) if above else ""

    def tail(self, end: int) -> str:
        return self.in_english(self._original[end : end + _REACH // 2].partition("\n")[0])

    def in_english(self, words: str) -> str:
        words = words.translate(self._narrowing) if self._narrowing else words
        if "<" in words:
            words = re.sub(INLINE_TAG, "*", words)
        return self._translate(words) if self._stems else words

    @cached_property
    def _translate(self) -> Callable[[str], str]:
        return translator(self._stems)


def _introduction(above: list[str]) -> str:
    """Find the last line that says something, past blank lines and the opening of a fence."""
    said = (line.strip() for line in reversed(above))
    last = next((line for line in said if line and not line.startswith(("```", "~~~"))), "")
    return "" if last.startswith("-----END") else last


def is_harmless_kind(qualifier: str, name: str) -> bool:
    """Tell whether the text before a telling word takes its meaning away, as in `cache key` and `nextPageToken`."""
    if qualifier.endswith("[REDACTED:"):  # our own mask
        return True
    name = "password" if NAMES_PASSWORD.fullmatch(name) else name.lower().removesuffix("s")
    if name == "key" and _PUBLIC_KIND.search(qualifier[-32:]):
        return True
    last = _LAST_WORD.search(qualifier[-20:])
    if last is None or qualifier.endswith(f"={last[1]} "):  # the value of the field before, as in `user=sync token=`
        return False
    return last[1].lower() in _HARMLESS_KINDS.get(name, "").split()


def trim(word: str) -> str:
    """Return a bare value without the sentence's punctuation, or the rest of its query or connection string."""
    if "=" in word or "<" in word or "]" in word:
        word = re.split(r"[;&,](?=[A-Za-z][\w ]{0,20}=)|</|\]\]>|\]\((?=http|[./#])", word, maxsplit=1)[0]
    word = word.rstrip(".,;:")
    for opening, closing in ("()", "[]", "{}"):
        if word.endswith(closing) and opening not in word:
            word = word.rstrip(closing + ".,;:")
    return word
