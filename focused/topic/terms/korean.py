"""Takes the particle off a Korean word."""

from collections.abc import Iterator

from focused.topic.terms.vocabulary import Kind, Word, vocabulary

_AFTER_A_CONSONANT = frozenset("이 은 을 과 으로 이나 이랑".split())
_AFTER_A_VOWEL = frozenset("가 는 를 와 나 랑".split())
_FINALS = 28
"""The syllables of Unicode come in sets of this many, and the first of a set ends in a vowel."""


def korean_words(typed: str) -> Iterator[Word]:
    korean = vocabulary("ko")
    particle = _particle(typed)
    if text := typed.removesuffix(particle):
        yield Word(text, Kind.FUNCTION if korean.function_word(text) else korean.listed_kind(text) or Kind.NOUN, "ko")
    if particle:
        yield Word(particle, Kind.FUNCTION, "ko")


def _particle(typed: str) -> str:
    """Return the particle that a word ends in, or "". 고양이 and 민주주의 only seem to end in one."""
    korean = vocabulary("ko")
    if typed in korean.wording.particles:
        return typed
    if _is_known(typed):
        return ""
    endings = sorted((one for one in korean.wording.particles if _may_end(typed, one)), key=len, reverse=True)
    if after_a_word := next((one for one in endings if _is_known(typed.removesuffix(one))), None):
        return after_a_word
    # 길고양이 ends in a noun.
    ends_in_a_noun = any(_is_known(typed[cut:]) for cut in range(1, len(typed) - 1))
    return endings[0] if endings and (len(endings[0]) > 1 or endings[0] in "은는을를와" or not ends_in_a_noun) else ""


def _is_known(word: str) -> bool:
    korean = vocabulary("ko")
    return bool(korean.frequency(word) or korean.function_word(word) or korean.listed_kind(word))


def _may_end(typed: str, particle: str) -> bool:
    """Return whether a word ends in a particle, in the form that goes with the sound before it."""
    if not typed.endswith(particle):
        return False
    has_final = (ord(typed[-len(particle) - 1]) - ord("가")) % _FINALS > 0
    return particle not in (_AFTER_A_VOWEL if has_final else _AFTER_A_CONSONANT)
