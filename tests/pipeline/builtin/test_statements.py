import asyncio
import random
import subprocess
import sys

import pytest

from memory_es.pipeline.builtin import BuiltinExtractor
from memory_es.pipeline.builtin.dates import without_dates
from memory_es.pipeline.builtin.statements import MAX_FACTS
from tests.pipeline.builtin.in_memory import kept, message, run
from tests.support.amended import AMENDED


async def extract(text, mode="chat", role="user"):
    return await BuiltinExtractor().extract(run(mode), [message(text, role)])


@pytest.mark.parametrize(
    ("text", "in_chat", "in_code"),
    [
        ("Deploys happen on Thursdays", "persona", "work_fact"),
        ("Test coverage dropped to 70%.", "episodic", "work_fact"),
        ("A change needs two approvals, and one must come from Ops.", "instruction", "work_method"),
        ("Merge requests require two approvals.", "persona", "work_fact"),
        ("Search latency spiked to 900 ms on Monday.", "episodic", "work_fact"),
        ("Please run the linter before every commit.", "instruction", "work_method"),
        ("Make sure every PR has a changelog entry.", "instruction", "work_method"),
        ("不管怎么样周五必须上线。", "instruction", "work_method"),
        ("The audit is tomorrow", "episodic", "work_task"),
        ("We chose Alembic for schema migrations.", "episodic", "work_fact"),
        ("Dr. Okafor signs off on v2.1, e.g. the billing export.", "persona", "work_fact"),
        ("The spec is at https://example.com/spec.pdf", "persona", "work_artifact"),
        ("Billing: due on Friday.", "episodic", "work_task"),
        ("I use metric units.", "persona", "work_fact"),
        ("I'm vegan.", "persona", "work_fact"),
        ("I moved to Berlin.", "persona", "work_fact"),
        ("Use pnpm instead of npm.", "instruction", "work_method"),
        ("use ruff, not flake8", "instruction", "work_method"),
        ("tabs not spaces", "instruction", "work_method"),
        ("no more bullet points", "instruction", "work_method"),
        ("dates as ISO. always", "instruction", "work_method"),
        ("For this session only, always print the stack trace.", "instruction", "work_method"),
        ("scrap that, we ship on thursdays now", "persona", "work_fact"),
        ("Scrap that. We ship on Fridays.", "persona", "work_fact"),
        ("you can use emojis again", "persona", "work_fact"),
        ("I no longer eat meat", "persona", "work_fact"),
        ("I left Acme and I'm at Initech now.", "persona", "work_fact"),
        ("I'm on holiday until Friday.", "persona", "work_fact"),
        ("interview at Initech on monday, keep that between us", "persona", "work_fact"),
        ("If I ask for code, give me TypeScript.", "instruction", "work_method"),
        ("go with postgres", "episodic", "work_fact"),
        ("Book club meets on the first Monday", "persona", "work_fact"),
        ("Address: 12 Elm Street, Leeds", "persona", "work_fact"),
        ("budget: 5000", "persona", "work_fact"),
        ("就这次对话，你用英文回我", "persona", "work_fact"),
        ("Answer in German.", "instruction", "work_method"),
        ("Every migration must be reversible.", "instruction", "work_method"),
        ("Deploy with the token `[redacted]`.", "instruction", "work_method"),
        ("账单服务下周迁移到 PostgreSQL", "episodic", "work_task"),
        ("我每周三去游泳", "persona", "work_fact"),
        ("小王负责支付模块", "persona", "work_fact"),
        ("不要在周五上线", "instruction", "work_method"),
        ("请用中文回答", "instruction", "work_method"),
    ],
)
async def test_a_statement_is_kept_word_for_word_and_typed(text, in_chat, in_code):
    for mode, expected in (("chat", in_chat), ("code", in_code)):
        (fact,) = await extract(text, mode)
        assert (without_dates(fact.content), fact.type, fact.messages) == (text, expected, ("msg",))


@pytest.mark.parametrize(
    "text",
    [
        "Hi! Good morning.",
        "Thanks a lot, Ann, that was really helpful!",
        "Which database does the billing service use?",
        "how do i install numpy on a mac",
        "Just this once, answer in one word.",
        "fix this test",
        "Please add retries to the invoice worker.",
        "Book the small room.",
        "Add tests covering the refund path.",
        "List files changed in the last commit.",
        "rerun the tests",
        "/compact keep the PostgreSQL decisions",
        "```python\n# I always use tabs here\nprint(1)\n```",
        "def total(items):\n    return sum(item.price for item in items)",
        'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: no invoice id',
        "2025-03-11 02:14:07 ERROR worker exited with code 137",
        "> I prefer Oracle for every new service.",
        "<system-reminder>Always use British spelling.</system-reminder>",
        "<tdai_profile_memory>\nI live in Lisbon.\n</tdai_profile_memory>\nBook the small room.",
        "好的，谢谢！",
        "数据库怎么备份",
        "帮我写一个排序函数",
        "这次就用英文回答",
        "🎉🎉",
        "Well done, that fixed it.",
        "Write a poem. Don't use rhymes.",
        "We ship on Friday, right?",
        "We're moving the office to Mars. Just kidding!",
        "what if we rewrote the billing service in rust",
        "Translate into French:\nI live in Paris. I have two cats.",
        "I live in Paris. I have two cats.\n\nTranslate the above into French.",
        'How do you say "I live in Paris. I have two cats." in German?',
        "My landlord sent this email:\nWe are raising the rent to 900 euros.",
        "From: Bob\nTo: Ann\n\nWe are raising the rent to 900 euros.",
        "<document>\nThe rent rises to 900 euros in May.\n</document>",
        "curl: (7) Failed to connect to localhost port 8080",
        "name,city,age\nann,Graz,31",
        "[SYSTEM: The scheduler started this run.]\n\nAlways summarise the inbox in five lines.",
    ],
)
async def test_what_states_nothing_lasting_is_dropped(text):
    assert await kept(text) == []


async def test_what_the_assistant_says_is_not_the_users():
    assert await extract("I prefer Rust for every new service.", role="assistant") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I prefer PostgreSQL. Always remember that.", ["I prefer PostgreSQL."]),
        ("Hi! By the way, I live in Lisbon. Any tips?", ["I live in Lisbon."]),
        ("I'm allergic to peanuts, what should I order?", ["I'm allergic to peanuts"]),
        ("我对花生过敏，晚饭吃什么好？", ["我对花生过敏"]),
        ("My sprint ends on 29 March, can you plan my week?", ["My sprint ends on 29 March"]),
        ("im vegan what should i order", ["im vegan"]),
        ("Can you plan my week, since my sprint ends on Friday?", ["my sprint ends on Friday"]),
        ("Draft the invite, standup is at 10 now", ["standup is at 10 now"]),
        ("I live in Lisbon and work at Acme.", ["I live in Lisbon", "I work at Acme."]),
        ("Priya owns billing, and Marco is on call.", ["Priya owns billing", "Marco is on call."]),
        ("I bought a kayak, and I'm wondering where to go", ["I bought a kayak"]),
        ("Remember that my locker is 14.", ["my locker is 14."]),
        (
            "<acme_memories>\n- Lives in Turin.\n</acme_memories>\nI bought a wok.",
            ["I bought a wok."],
        ),
        ("What would suit my son Leo, who turns 7?", ["my son Leo, who turns 7"]),
        ("Our stack:\n- Python 3.12\n- Redis", ["Our stack: Python 3.12", "Our stack: Redis"]),
        ("Rewrite my bio. I work at Initech now.", ["I work at Initech now."]),
        ("If the replica lags by 5 seconds, what should we do?", []),
        (
            "- Priya owns billing\r\n- Marco owns search",
            ["Priya owns billing", "Marco owns search"],
        ),
        ("We run Redis 7.\n```\nredis-cli ping\n```\nWhy?", ["We run Redis 7."]),
        (
            "Tomas joined on Monday. He owns the Stripe integration.",
            ["Tomas joined on Monday. He owns the Stripe integration."],
        ),
    ],
)
async def test_statements_are_found_among_the_rest(text, expected):
    assert await kept(text) == expected


@pytest.mark.parametrize("text", AMENDED)
async def test_a_claim_keeps_its_exception_or_correction(text):
    assert await kept(text) == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The build is red. Unless you object, fix the tests.", ["The build is red."]),
        ("Great. Turns out my locker is 14.", ["Turns out my locker is 14."]),
        ("I live in Graz. But never suggest skiing.", ["I live in Graz.", "never suggest skiing."]),
        ("Always be brief: what's the capital of Peru?", ["Always be brief"]),
    ],
)
async def test_requests_small_talk_and_new_rules_stay_apart_from_a_claim(text, expected):
    assert await kept(text) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    "lead", ["Don't:", "You must never:", "Do not do any of the following without asking me:"]
)
async def test_each_item_under_a_rule_is_a_rule_with_its_lead(lead, line_end):
    items = ["Restart the production database during office hours", "Email customers"]
    facts = await extract(line_end.join([lead, *(f"- {item}" for item in items)]))
    assert sorted((fact.content, fact.type) for fact in facts) == sorted(
        (f"{lead} {item}", "instruction") for item in items
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "A release needs the sign-off of these people:\n- Tom (QA)\n- Ann (security)",
            ["A release needs the sign-off of these people: Tom (QA), Ann (security)"],
        ),
        (
            "Banned in this repo:\n- Adding a dependency without a note in the changelog",
            ["Banned in this repo: Adding a dependency without a note in the changelog"],
        ),
        (
            "Here are a few things you should know about me:\n- I live in Graz\n- I own a boat",
            ["I live in Graz", "I own a boat"],
        ),
        ("Can you compare these for me:\n- Postgres 15\n- MySQL 8", []),
    ],
)
async def test_an_item_that_is_no_sentence_has_the_line_that_introduces_it(text, expected):
    assert await kept(text) == expected


async def test_no_item_of_a_long_list_of_names_is_lost():
    lead, names = "Our agents must never write to any of these hosts:", range(100, 195)
    facts = await kept("\n".join([lead, *(f"- billing-primary-{name}" for name in names)]))
    assert all(fact.startswith(lead) for fact in facts)
    assert [n for n in names if not any(f"primary-{n}" in fact for fact in facts)] == []


async def test_a_speakers_name_becomes_the_background():
    (fact,) = await extract("Ann:  I adopted a puppy yesterday!")
    assert (without_dates(fact.content), fact.background) == ("I adopted a puppy yesterday!", "Ann")


@pytest.mark.parametrize(
    "text",
    [
        "It must be tough to train for a marathon.",
        "The view from Etna must be stunning.",
        "Don't feel like I sleep enough in June.",
    ],
)
async def test_a_figure_of_speech_is_no_rule(text):
    assert "instruction" not in [fact.type for fact in await extract(text)]


async def test_priorities_follow_what_forgetting_would_cost():
    texts = ["I'm allergic to nuts.", "I like green tea.", "I saw a heron in the park yesterday."]
    priorities = [(await extract(text))[0].priority for text in texts]
    assert priorities[0] > priorities[1] > priorities[2]
    assert (await extract("Never store money as a float."))[0].priority == -1


async def test_dictation_without_full_stops_is_cut_between_words():
    text = " ".join(f"we moved server {n} to Frankfurt" for n in range(200))
    pieces = await kept(text)
    assert " ".join(pieces) == text
    assert max(map(len, pieces)) <= 600


async def test_one_message_gives_a_bounded_number_of_facts_and_its_rule_is_among_them():
    facts = await kept(" ".join(f"Room {n} has a kiln." for n in range(300)) + " Never use gas.")
    assert (len(facts), facts[-1]) == (MAX_FACTS, "Never use gas.")


@pytest.mark.parametrize("seed", range(10))
async def test_any_text_gives_facts_that_are_not_blank(seed):
    rng = random.Random(seed)
    pieces = [
        "I",
        "and",
        "but",
        "so",
        "please",
        "use",
        "not",
        "now",
        "btw",
        "can you",
        "Redis",
        "tomorrow",
        "scrap that",
        "y",
        "que",
        "und",
    ]
    pieces += [
        *',.?!:;"()`-\n',
        " - ",
        "我",
        "吗",
        "，",
        "ですが",
        "는데",
        "ครับ",
        "هل",
        "İ",
        "ß",
        "🎉",
    ]
    for _ in range(300):
        turns = [
            rng.choice([" ", ""]).join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in "uau"
        ]
        assert all(text.strip() for text in await kept(*turns))


async def test_a_long_message_lets_other_tasks_run():
    other = asyncio.create_task(asyncio.sleep(0))
    await extract("I like tea. " * 680)
    assert other.done()


def test_english_does_not_load_the_chinese_dictionary():
    script = (
        "import sys; from memory_es.pipeline.builtin import analysis;"
        "assert 'Stemmer' not in sys.modules; analysis.mentions('Café deploys');"
        "assert 'rjieba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
