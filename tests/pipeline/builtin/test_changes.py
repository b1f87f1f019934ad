"""What a later statement does to an earlier one, through real runs of the built-in extractor."""

from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_es.domain.forgetting import requests_in
from memory_es.pipeline.builtin.changes import reconciliation
from memory_es.pipeline.builtin.changes.endings import ended_by, is_rewording
from memory_es.pipeline.builtin.changes.expiry import expiry
from memory_es.pipeline.builtin.changes.forgotten import forgotten
from memory_es.pipeline.builtin.changes.reading import read

WEDNESDAY = datetime(2026, 4, 8, 22, 30, tzinfo=timezone(timedelta(hours=-7)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My favourite editor is Vim.", "My favourite editor is now Helix."),
        ("I live in Porto.", "I live in Graz."),
        ("My favourite fruit is mango", "My favourite fruit is pear"),
        ("My order number is 4411.", "My order number is 4412."),
        ("The budget for phase 2 is 300 euros", "The budget for phase 2 is now 500 euros"),
        ("I live in Dublin", "I moved to Cork"),
        ("choir practice is on Tuesdays", "moved choir practice to Thursday"),
        ("the deposit is 200 euros", "we raised the deposit to 350"),
        ("don't edit the pricing page", "you can edit the pricing page again"),
        ("I take the ferry to work", "I no longer take the ferry"),
        ("I'm worried about the June deadline", "I'm worried about the deadline, moved to July"),
        ("Kim owns search.", "Joe owns search now."),
        ("The recital is on 4 May", "The recital in the chapel is now on 9 June, with two encores"),
        ("I play squash on Mondays", "I play squash on Fridays now"),
        ("the kettle is upstairs", "the kettle is in the shed now that upstairs is closed"),
        ("Lou drives the van", "Lou left for Denmark"),
        ("例会是周二", "例会改到周四了"),
        ("私は京都に住んでいます", "福岡に引っ越しました"),
        ("저는 대구에 살아요", "저는 인천으로 이사했어요"),
        ("La clase de yoga es los martes", "La clase de yoga ahora es los viernes"),
        ("Le loyer est de 600 euros", "Le loyer est désormais de 650 euros"),
        ("Die Probe ist am Montag", "Die Probe ist jetzt am Freitag"),
        ("O aluguel é 900 reais", "O aluguel agora é 1100 reais"),
        ("Тренировка в 18:00", "Тренировка теперь в 19:30"),
        ("الدرس يوم الأحد", "الدرس الآن يوم الثلاثاء"),
        ("ค่าเช่าห้อง 5000 บาท", "ตอนนี้ค่าเช่าห้อง 6000 บาท"),
    ],
)
def test_a_later_statement_ends_one_on_the_same_matter(old, new):
    assert ended_by(read(new), [read("The archive is in the basement"), read(old)]) == [1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Porto.", "My aunt lives in Graz."),
        ("I live in Porto.", "What if I moved to Graz"),
        ("I live in Porto.", "I live in Graz now, just kidding"),
        ("I live in Porto.", "Should I move to Graz?"),
        ("I live in Porto.", "I used to live in Graz"),
        ("Never deploy the billing service on Fridays", "The billing service must log refunds"),
        ("I keep chasing my dreams", "I won't quit on my dreams"),
        ("the target is 30 fps on mobile", "the target is 60 fps on desktop"),
        ("annual members get 4 guest passes", "one month trials get 1 guest pass"),
        ("I speak Polish", "I also speak Czech"),
        ("the staging cluster has 2 nodes", "the production cluster has 9 nodes"),
        ("Lena has piano on Mondays", "Theo has piano on Fridays"),
        ("room 2 has 14 chairs", "room 5 has 30 chairs"),
        ("My order 4411 is late.", "My order 4412 is late."),
        ("I need a refund for order 5512.", "I need a refund for order 7730."),
        ("I prefer Go for project Atlas", "I prefer Go for project Borealis"),
        ("I prefer hiking for project 8-91", "I prefer hiking for project 9-1"),
        (
            "The new billing service goes live on Tuesday",
            "The old billing service will be shut down",
        ),
        ("I walked 4 km yesterday", "I walked 9 km last weekend"),
        ("We deploy the gateway with Ansible.", "We deploy the gateway on Mondays."),
        (
            "Always report exact metrics when I ask about site speed",
            "let's measure the metrics now",
        ),
        ("The Switch build targets 30 fps", "The PC build targets 120 fps"),
        ("We ship to Norway", "We ship to Poland"),
        ("Ingrid looks after the archive", "Ingrid looks after the canteen"),
        ("la tienda de Soria abre a las 9", "la tienda de Teruel abre a las 11"),
        ("我住在武汉", "我爸住在长沙"),
        (
            "I'm worried about the roof repair taking 6 weeks",
            "I'm worried about the roof repair now that the builder retires in 2031",
        ),
        (
            "I prefer rehearsing hard passages in the morning",
            "I'm worried that replacing morning coffee with tea will be hard to keep up",
        ),
        (
            "Our stock includes 250 chairs, 15 oak tables, and a 2018 van valued at $18,000",
            "The updated survey on August 4 valued the warehouse at $365,000",
        ),
        ("Always show the units in a recipe.", "I'll show the units in a recipe"),
        ("standup is at 9:15", "our standup was never moved to 10:00"),
        # It says the same, or only more.
        ("The dilution is 1/4", "The dilution is 1/4, or 0.25"),
        ("The hose can reach the far bed", "the hose can reach the far bed."),
        ("There are 9 olives left and 2 figs too", "There are 9 olives left and 2 ripe figs left"),
        ("I'm into baking bread", "I'm currently baking a bread with walnuts"),
        # It tells of another occasion.
        ("I owe Pia the survey by 6 May", "My call with Pia moved from 6 pm to 7 pm on 2 May"),
        ("Let's hold the tasting on 4 May", "Looking forward to the tasting on 9 June"),
        ("The plan is 40 grafted saplings", "I've had 12 grafted saplings"),
        # It is about another thing.
        ("My allowance is $900", "My allowance is $60 for stamps"),
        ("my orders.csv sheet", "my refunds.csv sheet"),
        ("I play the oboe and the flute", "I play the cello now"),
        # Nothing takes its place.
        ("I'm excited about the kiln job in Delft", "I've got a kiln job starting soon"),
        (
            "The mood was festive",
            "The mood was festive and I felt welcome being back with them",
        ),
        ("My permit is at the town hall", "I can cancel it if my permit is late"),
        ("I keep up with my Welsh lessons", "I'm learning Welsh now"),
        ("The hall has a stage", "Let's go with the hall"),
        ("We sell tickets at the door", "There are 9 tickets left"),
        ("I switched from tea to mate", "I switched from tea to iced mate"),
        ("Pottery is my hobby", "That talk fired up my pottery plans"),
        (
            "Failing my exam was hard, but I'm bakin' my bread now.",
            "Failing my exam was a downer, but it pushed me to go for my bread.",
        ),
        ("I'm going to try making it tomorrow", "I'm going to make it for my neighbours"),
        ("I suggest keeping a tin of biscuits for days of panic", "I don't have to panic about it"),
        (
            "I'm trying to cut my commute from 70 to 30 minutes",
            "I've cut my commute from 70 to 45 minutes",
        ),
    ],
)
def test_what_may_be_true_beside_it_ends_nothing(old, new):
    assert ended_by(read(new), [read(old)]) == []


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("I prefer green tea.", "Green tea is what I prefer.", True),
        ("My favourite colour is teal", "Teal is my favorite color", True),
        ("我喜欢绿茶", "我真的很喜欢绿茶", True),
        ("I prefer tea to coffee", "I prefer coffee to tea", False),
        ("Ann manages Bo", "Bo manages Ann", False),
        ("I like olives", "I don't like olives", False),
        ("I work in Bern", "I worked in Bern", False),
        ("The call is at 5 am", "The call is at 5 pm", False),
        ("The fee is $5", "The fee is €5", False),
        ("The offset is 5", "The offset is -5", False),
        ("My seat is in row A", "My seat is in row", False),
    ],
)
def test_a_rewording_changes_no_meaning(old, new, is_same):
    assert is_rewording(read(new), read(old)) is is_same


@pytest.mark.parametrize(
    ("text", "last_day"),
    [
        ("no deploys until Friday", "2026-04-10"),
        ("use the side door till next Monday", "2026-04-13"),
        ("this week send invoices to Ana", "2026-04-12"),
        ("We're closing at 1pm this week", "2026-04-12"),
        ("I'm working from home today", "2026-04-08"),
        ("I'm on holiday from 3 to 14 August", "2026-08-14"),
        ("I'm away August 3-14", "2026-08-14"),
        ("the pool is closed until the 2nd", "2026-05-02"),
        ("half price until the end of May", "2026-05-31"),
        ("I'm in Oslo for the next two weeks", "2026-04-22"),
        ("main is locked for the next two weeks for the demo", "2026-04-22"),
        ("out of office, back on Jan 5", "2027-01-05"),
        ("周五之前不要合并代码", "2026-04-10"),
        ("这周我在家办公", "2026-04-12"),
        ("金曜日まで休みです", "2026-04-10"),
        ("금요일까지 휴가입니다", "2026-04-10"),
        ("Estoy de vacaciones hasta el 20 de abril", "2026-04-20"),
        ("Je suis en congé jusqu'à vendredi", "2026-04-10"),
        ("Ich bin bis Freitag im Urlaub", "2026-04-10"),
        ("Estou de férias até sexta", "2026-04-10"),
        ("Я в отпуске до пятницы", "2026-04-10"),
        ("أنا في إجازة حتى الجمعة", "2026-04-10"),
        ("ร้านปิดจนถึงวันศุกร์", "2026-04-10"),
        ("My dentist appointment is tomorrow at 9", None),
        ("I'll come over tomorrow", None),
        ("The newsletter goes out tomorrow", None),
        ("I'm hiking this weekend", None),
        ("The report is due this week", None),
        ("I signed the lease this week", None),
        ("The course doesn't start until May", None),
        ("We are open until 6", None),
        ("We are open Monday through Friday", None),
        ("I work from home Monday to Wednesday", None),
        ("logs are kept for 21 days", None),
        ("from today Priya is the owner", None),
        ("standup is back on Monday", None),
        ("closed until 31 February", None),
        ("周五之前提交报告", None),
    ],
)
def test_a_statement_for_a_period_ends_with_the_speakers_day(text, last_day):
    expected = last_day and datetime.fromisoformat(f"{last_day}T00:00-07:00") + timedelta(1)
    assert expiry(read(text), WEDNESDAY) == expected


WORDS = "until from to 0 31 99999999 ² ٣ May 周 五 前 个 , th not away"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split())))
def test_any_words_can_be_read(words):
    reading = read(" ".join(words))
    assert (until := expiry(reading, WEDNESDAY)) is None or until >= WEDNESDAY
    assert ended_by(reading, [reading]) in ([], [0])


@pytest.mark.parametrize(
    ("asked", "meant", "other"),
    [
        ("Forget my salary", "I earn 4000 a month", "I live in Bern"),
        ("Please forget where I live", "I live in Bern", "My sister lives in Graz"),
        ("Forget that I have a dog", "I have a dog called Rex", "I have a cat called Miso"),
        ("请忘掉我的工资", "我的工资是两万", "我住在杭州"),
        ("把我的住址忘了吧", "我的住址是西湖路8号", "我喜欢绿茶"),
        ("私の給料のことは忘れてください。", "私の給料は40万円です", "私は東京に住んでいます"),
        ("제 연봉은 잊어 주세요.", "제 연봉은 5000만 원입니다", "저는 서울에 살아요"),
        ("Olvida lo que te dije de mi sueldo.", "Mi sueldo es de 2000 euros", "Vivo en Lima"),
        ("Oublie ce que je t'ai dit sur mon salaire.", "Mon salaire est de 2000", "J'aime le thé"),
        ("Bitte vergiss mein Gehalt.", "Mein Gehalt ist 4000 Euro", "Ich wohne in Köln"),
        ("Esqueça o meu salário.", "O meu salário é de 5000 reais", "Eu moro em Recife"),
        ("Забудь про мою зарплату.", "Моя зарплата 90000 рублей", "Я живу в Казани"),
        ("انس ما قلته عن راتبي", "راتبي 9000 ريال", "أسكن في جدة"),
        ("ช่วยลืมเรื่องเงินเดือนของฉันด้วย", "เงินเดือนของฉัน 30000 บาท", "ฉันอยู่ที่ภูเก็ต"),
    ],
)
def test_a_request_to_forget_finds_what_it_is_about(asked, meant, other):
    [request] = requests_in(asked)
    assert forgotten(read(request.subject, like=asked), [read(other), read(meant)]) == [1]


async def tell(memory, *texts, in_one_run=False):
    """One session a month."""
    for month, text in enumerate(texts, 1):
        message = {"role": "user", "content": text, "timestamp": f"2024-{month:02}-05T10:00:00Z"}
        await memory.call("conversation/add", messages=[message], session_id=f"s{month}")
        if not in_one_run:
            await memory.generate("l1")
    await memory.generate("l1")


async def holding(memory, **fields):
    items = (await memory.call("atomic/query", limit=100, **fields))["items"]
    return sorted(item["content"] for item in items)


@pytest.mark.parametrize("in_one_run", [False, True])
async def test_a_fact_can_change_and_come_back(memory, in_one_run):
    said = ["I live in Porto.", "I live in Graz.", "I live in Porto."]
    await tell(memory, *said, in_one_run=in_one_run)
    assert await holding(memory) == ["I live in Porto."]
    assert await holding(memory, valid_at="2024-02-20T00:00:00Z") == ["I live in Graz."]


@pytest.mark.parametrize("in_one_run", [False, True])
async def test_a_change_is_found_without_a_shared_word(memory, in_one_run):
    said = ["CI runs on Jenkins.", "All pipelines are on Buildkite now."]
    await tell(memory, *said, in_one_run=in_one_run)
    assert await holding(memory) == said[1:]


@pytest.mark.parametrize("in_one_run", [False, True])
async def test_rewordings_are_one_atom(memory, in_one_run):
    said = ["I prefer green tea.", "I really prefer green tea.", "Green tea is what I prefer."]
    await tell(memory, *said, in_one_run=in_one_run)
    assert await holding(memory) == said[:1]


async def test_an_exception_for_a_while_leaves_the_rule_standing(memory):
    said = ["Alerts go to #pager.", "This week send alerts to #war-room instead."]
    await tell(memory, *said, "For this debugging session only, always print the stack trace.")
    assert await holding(memory) == said[:1]
    assert len(await holding(memory, valid_at="2024-02-06T00:00:00Z")) == 2


@pytest.mark.parametrize("in_one_run", [False, True])
async def test_forgetting_takes_the_old_values_too_and_nothing_else(memory, in_one_run):
    await tell(
        memory,
        "My salary is 58,000 euros.",
        "My salary is now 64,000 euros.",
        "My sister's salary is paid in francs.",
        "Please forget what I told you about my salary.",
        in_one_run=in_one_run,
    )
    assert await holding(memory) == ["My sister's salary is paid in francs."]
    assert await holding(memory, valid_at="2024-01-20T00:00:00Z") == []


async def test_forget_that_means_the_message_before(memory):
    for text in ("I have a cat called Miso.", "I take sertraline daily.", "Please forget that."):
        await memory.say(text)
        await memory.generate("l1")
    assert await holding(memory) == ["I have a cat called Miso."]


@pytest.mark.parametrize("first", ["ann", "bo"])
async def test_a_teammate_ends_a_shared_fact_whoever_is_read_first(memory, first):
    await memory.call("profiles/set", sharing="team")
    said = {"ann": ("Standup is at 9:15.", "01"), "bo": ("We moved standup to 10:00.", "02")}
    for user in sorted(said, key=lambda user: user != first):
        text, month = said[user]
        message = {"role": "user", "content": text, "timestamp": f"2024-{month}-05T10:00:00Z"}
        await memory.but(user_id=user).call("conversation/add", messages=[message], session_id=user)
    await memory.generate("l1")
    assert await holding(memory.but(user_id="ann")) == ["We moved standup to 10:00."]


async def test_a_remembered_statement_ends_facts_and_itself_as_a_spoken_one_does(memory, clock):
    said = ["Standup is at 9:15.", "Standup is now at 10:00.", "No deploys until Friday."]
    for text in said:
        await memory.call("remember", content=text)
        clock.advance(60)
    assert await holding(memory) == [said[2], said[1]]
    clock.advance(8 * 86_400)
    assert await holding(memory) == [said[1]]


@pytest.mark.parametrize(
    "lifted",
    [
        "Forget what I said about dairy. Dairy is fine again.",
        "Dairy is fine again, forget the dairy rule.",
    ],
)
async def test_a_rule_that_is_lifted_with_forget_keeps_the_news(memory, lifted):
    await tell(memory, "Never suggest recipes with dairy.", lifted)
    assert [text.rstrip(".") for text in await holding(memory)] == ["Dairy is fine again"]


async def test_each_statement_of_a_long_run_meets_its_own_stored_facts(memory, monkeypatch):
    monkeypatch.setattr(reconciliation, "SEARCHED_AT_ONCE", 2)
    new = ["I live in Graz.", "The deposit is now 350 euros.", "Standup is now at 10:00."]
    for said in (["Standup is at 9:15.", "I live in Porto.", "The deposit is 200 euros."], new):
        await memory.call(
            "conversation/add", messages=[{"role": "user", "content": t} for t in said]
        )
        await memory.generate("l1")
    assert await holding(memory) == sorted(new)
