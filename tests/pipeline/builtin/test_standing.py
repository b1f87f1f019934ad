"""Rules and vital traits go into every block, so nothing else may pass for one."""

import pytest

from memory_es.pipeline.builtin.analysis import TRAIT_PRIORITY, VITAL_PRIORITY
from tests.pipeline.builtin.in_memory import kept, learned


async def standing(text, least=VITAL_PRIORITY):
    return [
        (fact.type, fact.content)
        for fact in await learned(text)
        if fact.type == "instruction" or (fact.type == "persona" and fact.priority >= least)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "When you quote a law, cite the section.",
        "Each time you change a schema, bump the version.",
        "Highlight the risks when I ask about investments.",
        "Wrap lines at 80 columns unless I ask for more.",
        "Each invoice needs a purchase order number.",
        "Only show trains that take bicycles.",
        "Passwords must be rotated every 90 days.",
        "Keep your summaries under 100 words.",
        "Be sure to add alt text to every image.",
        "We never store card numbers.",
        "We only support Firefox.",
        "No semicolons in JavaScript files.",
    ],
)
async def test_a_lasting_command_is_a_rule(text):
    assert await standing(text) == [("instruction", text)]


@pytest.mark.parametrize(
    "text",
    [
        "We prefer trunk-based development.",
        "I would rather pay more than wait.",
        "I like Vim better than Emacs.",
        "I value privacy over convenience.",
        "I prioritise legroom on long flights.",
        "My preference is for aisle seats.",
        "I don't eat pork.",
        "I'm lactose intolerant.",
        "Priorizo la seguridad de los datos.",
        "Je privilégie la lisibilité du code.",
        "Ich fahre lieber Rad als Auto.",
        "Eu dou prioridade à segurança dos dados.",
        "Мне больше нравятся поезда, чем самолёты.",
        "我更喜欢坐高铁",
        "私は紅茶の方が好きです。",
        "저는 기차를 더 좋아합니다.",
        "ผมชอบรถไฟมากกว่าเครื่องบิน",
        "أنا أفضل القطار على الطائرة",
    ],
)
async def test_a_preference_or_a_diet_is_vital(text):
    assert await standing(text) == [("persona", text)]


@pytest.mark.parametrize(
    ("text", "preference"),
    [
        ("Can you plan a route, given that I prefer quiet lanes?", "I prefer quiet lanes"),
        (
            "Suggest a laptop bearing in mind that I prioritise battery life.",
            "I prioritise battery life.",
        ),
        (
            "I prefer pure functions to ensure easy tests, can you split this?",
            "I prefer pure functions to ensure easy tests",
        ),
        ("What suits me, as I cook a lot, and I prefer gas hobs?", "I prefer gas hobs"),
        ("I cook a lot and prefer gas hobs.", "I prefer gas hobs."),
        ("I prefer trains, which is why I bought a pass in May.", "I prefer trains"),
        ("We moved to Leeds, and I prefer walking to work.", "I prefer walking to work."),
        ("Busco un piso y prefiero los barrios tranquilos.", "prefiero los barrios tranquilos."),
        ("Remember I'm diabetic.", "I'm diabetic."),
    ],
)
async def test_a_preference_is_cut_out_of_a_longer_sentence(text, preference):
    assert await standing(text) == [("persona", preference)]


@pytest.mark.parametrize(
    "text",
    [
        "I swapped the cable, but it's not charging.",
        "The ferry is slow, but I can always add a night in Split.",
        "We only just opened the Leeds branch.",
        "We never heard back from the plumber.",
        "The tests pass locally only.",
        "Always the same error with Gradle.",
        "No errors in the console.",
        "The cable must be faulty.",
        "The compiler says the index must be an integer.",
        "Use case is a small internal dashboard.",
        "Every time I open the app, the screen flickers.",
        "In future I might move to Spain.",
        "Look at this photo of our first pottery session!",
        "You never know what a marathon will bring.",
        "Don't be afraid of the deep end!",
        "Remember, you are stronger than any exam.",
        "Don't forget to renew the passport by March.",
        "I told my cousins, who live in Cork and prefer ferries.",
        "Should I prioritise the roof or the boiler?",
        "I'd prefer pasta tonight.",
        "I prefer the second option.",
        "Suggest a film I like better than Dune.",
        "I also repainted the hallway.",
        "I never knew that herons nest in trees.",
        "I'm the one who broke the build.",
        "Allergies are common in spring.",
        "Eso debe ser difícil con dos niños.",
        "Ça doit être un problème de cache.",
        "Das muss ein Fehler im Treiber sein.",
        "Isso deve ser um problema de rede.",
        "Никогда не думал, что Казань такая большая.",
        "不要担心数据库",
    ],
)
async def test_a_look_alike_is_neither_rule_nor_trait(text):
    assert await standing(text, least=TRAIT_PRIORITY) == []


async def test_a_liking_is_a_trait_but_not_vital():
    text = "I'm a big fan of Icelandic crime novels."
    assert await standing(text, least=TRAIT_PRIORITY) == [("persona", text)]
    assert await standing(text) == []


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("I'm on Django 5, here's what I've got:", "I'm on Django 5"),
        ("We tag releases by date, like this:\n```\nv2031.04\n```", "We tag releases by date"),
        ("**Draft Agenda (short form)**\nWe meet in Ghent on 4 May.", "We meet in Ghent on 4 May."),
        ("Uso Django 5, aquí está mi código:", "Uso Django 5"),
        ("Ich nutze Django 5, hier ist mein Code:", "Ich nutze Django 5"),
        ("Here's our stack: Django and Redis", "Here's our stack: Django and Redis"),
    ],
)
async def test_what_only_points_to_pasted_text_is_cut_off(text, claim):
    assert await kept(text) == [claim]
