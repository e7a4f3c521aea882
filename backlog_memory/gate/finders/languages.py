"""Telling words in other languages. Rules are written for English, and read a value's surroundings through this."""

import re
from collections.abc import Callable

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
