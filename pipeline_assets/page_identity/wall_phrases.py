"""Phrases in headings that mark a bot wall or a not-found, error, login or consent page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from string import punctuation
from typing import NamedTuple

CHALLENGE, NOT_FOUND, MAINTENANCE = "a bot wall", "a not-found page", "a maintenance or error page"
LOGIN, CONSENT = "a login page", "a consent page"
_PHRASES = {
    CHALLENGE: """
        captcha, recaptcha, hcaptcha, are you a robot, are you human, are you a human,
        you are human, you are a human, re a human, not a robot, not a bot, robot check,
        robot or human, bot check, bot verification, human verification, verification required,
        just a moment, one more step, one moment please, access denied,
        access to this page has been denied, 403 forbidden, attention required,
        checking your browser, unusual traffic, pardon our interruption, security check,
        security checkpoint, too many requests, rate limit exceeded, request blocked,
        request was blocked, request rejected, request unsuccessful, you have been blocked,
        ddos guard, ddos protection, client challenge, enable javascript,
        javascript is required, javascript is disabled, waiting room, you are now in line,
        zugriff verweigert, sicherheitsüberprüfung, kein roboter, accès refusé, pas un robot,
        acceso denegado, no eres un robot, accesso negato, acesso negado, toegang geweigerd,
        доступ запрещен, доступ ограничен, вы не робот, アクセスが拒否, 安全验证, 访问被拒绝""",
    NOT_FOUND: """
        404, not found, t find that, t find the, t find this, no longer available, nothing here,
        search results, t be found,
        not be found, page does not exist, page doesn t exist, page no longer exists,
        page unavailable, nicht gefunden, introuvable, non trouvée,
        no encontrada, no encontrado, non trovata, non trovato, não encontrada, não encontrado,
        niet gevonden, nie znaleziono, nenalezena, hittades inte, ikke fundet, bulunamadı,
        не найдена, не найден, 見つかりません, 页面不存在, 找不到, 찾을 수 없""",
    MAINTENANCE: """
        maintenance, under maintenance, down for maintenance, be right back, be back soon,
        service unavailable, service temporarily unavailable, site unavailable, oops, error,
        server error, something went wrong, an error occurred, an error has occurred,
        bad gateway, gateway timeout, technical difficulties, wartungsarbeiten, fehler, erreur,
        mantenimiento, manutenzione, manutenção, onderhoud, технические работы,
        ошибка, メンテナンス中,
        维护中""",
    LOGIN: """
        login, log in, logon, log on, sign in, signin, sign on, session expired,
        session has expired, authentication required, anmelden, anmeldung, einloggen,
        kundenlogin, connexion, se connecter, identifiez vous, iniciar sesión, inicia sesión,
        accedi, entrar, inloggen, aanmelden, logowanie, zaloguj, přihlášení, logga in, log ind,
        logg inn, kirjaudu, giriş, вход, войти, авторизация, ログイン, 登录, 登入, 로그인""",
    CONSENT: """
        we value your privacy, your privacy, privacy choices, before you continue,
        we use cookies, uses cookies, cookie consent, cookie settings, cookie preferences,
        accept cookies, consent, age verification, verify your age, confirm your age,
        are you 18, are you over 18, bevor sie fortfahren, cookie einstellungen,
        ihre privatsphäre, avant de continuer, votre vie privée, antes de continuar,
        tu privacidad, prima di continuare, cookiemelding""",
}
_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_SEPARATOR = re.compile(r"\s[-–—~·•»/]\s|[|:]")
_SPACED = str.maketrans(punctuation, " " * len(punctuation))
_MAX_HEADING_LENGTH = 200

_BY_FIRST_WORD: defaultdict[str, list[tuple[list[str], str]]] = defaultdict(list)
_UNSPACED_PHRASES: dict[str, str] = {}
for _kind, _written in _PHRASES.items():
    for _phrase in map(str.strip, _written.split(",")):
        if _UNSPACED.search(_phrase):
            _UNSPACED_PHRASES[_phrase] = _kind
        else:
            _BY_FIRST_WORD[_phrase.split()[0]].append((_phrase.split(), _kind))


class WallPhrase(NamedTuple):
    # The phrase is long, or is most of the heading. "Login" is plain, "Login key fob" is not.
    is_plain: bool
    kind: str


def wall_wording(headings: Iterable[str]) -> WallPhrase | None:
    """The clearest such phrase in any of the headings."""
    headings = [heading[:_MAX_HEADING_LENGTH].lower() for heading in headings]
    # This runs for every page, and most have none of the words.
    text = " ".join(headings)
    if text.isascii() and _BY_FIRST_WORD.keys().isdisjoint(text.translate(_SPACED).split()):
        return None
    found = (wording for heading in headings for wording in _wordings(heading))
    # "Error 404" is a not-found page.
    return max(found, key=lambda hit: (hit.is_plain, hit.kind == NOT_FOUND), default=None)


def _wordings(heading: str) -> Iterator[WallPhrase]:
    if _UNSPACED.search(heading):
        phrases = _UNSPACED_PHRASES.items()
        yield from (
            WallPhrase(len(heading) < 40, kind) for text, kind in phrases if text in heading
        )
    for words in map(_WORD.findall, _SEPARATOR.split(heading)):
        for start, word in enumerate(words):
            for phrase, kind in _BY_FIRST_WORD.get(word, ()):
                if words[start : start + len(phrase)] == phrase:
                    yield WallPhrase(len(phrase) >= min(3, len(words) / 2), kind)
