"""The wordings by which a block judges questions and passages. Without a match, either is plain."""

import re

_BEFORE_WORDS = str.maketrans(dict.fromkeys('\t\n\r"([{*_/-“‘«¿¡—–', " "))


def spaced(text: str) -> str:
    """In lower case, with a space before each word. `re` skips fast to a pattern's first letter."""
    return " " + text.lower().translate(_BEFORE_WORDS)


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


QUESTION_MARKS = ("?", "？", "؟")
# The start of a clause that asks for something or voices a doubt, and so tells little.
ASKING = (
    r"(?:can|could|would|will|do|did|have) you\b|(?:can|should|could|do|would|will|am) (?:i|we)\b"
    r"|(?:is|are|does|will|would) (?:it|this|that|there)\b|please |any \w+\?"
    r"|(?:what|how|why|where|which)"
    r"(?:'s| (?:\w++ ){0,2}?(?:is|are|do|does|can|should|would|could)\b)"
    r"|i(?:['’]m| am| was) (?:\w++ )??(?:not sure|unsure|wondering|having trouble|struggling)"
    r"|i (?:don['’]t know|wonder|want to (?:make sure|know|ensure)|need (?:some )?help)"
)
ASKS = _any(ASKING, "请问|帮我|能不能")
# The start of a courtesy, or of a closing that only says the answer again.
PLEASANTRY = _any(
    r"by (?:following|implementing|using|taking) these\b|(?:i )?hope (?:this|that) helps"
    r"|(?:let me know|feel free to ask) if\b|(?:good luck|happy \w+ing)[^.\d]{0,30}$"
    r"|(?:absolutely|certainly|sure|of course),? i(?: can|['’]d be happy to) help\b"
    r"|here are some (?:tips|steps|suggestions|ways)\b.{0,200}:$"
)
# Such a clause is not understood without the one that follows it.
CONDITION = _any(
    r"(?:if|when|whenever|unless|although|though|while|once|before|after|since|as|given|suppose)\b"
)
REFERS_BACK = _any(
    r"(?:which|it|its|they|he|she|his|her|their|that(?:['’]s| is| was))\b", "[他她它]"
)
# Those that start with a space are for a text that is `spaced`.
OWN = re.compile(r" (?:i|my|we|our)\b|我")
PREFERS = re.compile(
    r" (?:i (?:\w++ )??(?:prefer|like|love|hate|enjoy|dislike|avoid)|i['’]d rather"
    r"|my (?:preference|favou?rite))\b|我.{0,4}(?:喜欢|讨厌|偏好)"
)
PROPOSES = re.compile(
    r" (?:i(?:['’]d| would)? (?:suggest|propose|recommend)|(?:i|you|we) (?:could|might)(?! not)"
    r"|(?:how|what) about|(?:shall|should) (?:i|we)|want me to|why not)\b|建议|不如|要不要"
)

CHANGES = re.compile(
    r" (?:now|from now on|going forward|these days|no longer|any ?more|instead|moved|changed"
    r"|switched|bumped|raised|lowered|dropped|rescheduled|postponed|increased|reduced|back to"
    r"|ahora|desde hoy|a partir de|jetzt|ab sofort|maintenant|désormais|agora|теперь)\b"
    "|现在|改成|改为|挪到|に変更|になった|이제"
)
ADDS = _any(r"\b(?:also|too|another|as well|if|might|maybe|would|también|auch|aussi)\b", "[也还]")
FIGURE = re.compile(
    r"\d++(?>(?:[.,:]\d++)*)|\b(?:one|two|three|four|five|six|seven|eight|nine|ten)\b"
)
SCOPE = re.compile(r"\b(?:for|of|in|on|at) (?:the |my |our )?(?!(?:me|us|now)\b)([^\W\d]{3,}+)")

# In a question:
UNSPACED = re.compile("[\u0e01-\u0e4e\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3]")
EITHER = _any(r"\b(\w++),? or (?:as |an? |the |by |in )?(\w++)")
ABOUT_ASSISTANT = re.compile(
    r" (?:(?:did|have|had) you\b|the assistant\b|you(?:['’]ve| have| had)? "
    r"(?:\w{2,}ed|said|told|gave|wrote|found|made|sent|ran|showed|came up)\b"
    r"|your (?:\w++ )??(?:advice|suggestion|recommendation|answer|plan|idea|proposal|finding))"
    "|你.{0,6}(?:建议|推荐|说|提到|发现|给)"
)
ABOUT_ASKER = _any(
    r"\b(?:i|my|me|mine|we|our|us|ich|mein\w*|wir|unser\w*|mis?|yo|nuestr\w+|je|mon|ma|mes|nous"
    r"|notre|eu|meus?|minhas?|noss\w+|я|меня|мо[йяеи]\w*|мы|наш\w*|أنا)\b",
    "[我咱私僕]|내가|나의|저의|우리|ฉัน|ผม",
)
ASKS_FIRST = _any(r"(?:what|where|who|which|when|how)\b")
PAST_TENSE = re.compile(
    r" (?:was|were|did|had|between|(?:i|we|you|have) (?:i |we )?\w{2,}[^e\W]ed)\b"
)
ABOUT_THE_PAST = re.compile(
    r" (?:before|previous(?:ly)?|used to|former(?:ly)?|earlier|original(?:ly)?|initial(?:ly)?"
    r"|at first|back then|in the past|history|old(?:er)?|prior|ever|changed?|no longer|ago"
    r"|früher|vorher|antes|anterior|avant|auparavant|раньше)\b"
    "|以前|之前|原来|过去|曾经|昔|前[はの]|예전|이전|سابق|เมื่อก่อน"
)
LOOKS_UP = _any(r"^(?:\w++ ){0,4}?(?:did|was|were|has|have|had)\b", "了吗|过吗")
WANTS_A_FIGURE = re.compile(
    r" (?:when|how (?:many|much|long|old|often)|(?:what|which) (?:time|date|day|year|version)"
    r"|cuánt\w+|cuándo|qué hora|wann|wie (?:viel\w*|lange|oft)|quand|combien|quant\w+|quando"
    r"|когда|сколько)\b"
    "|多少|几|什么时候|多久|いくら|いつ|何時|언제|얼마"
)
