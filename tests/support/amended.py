"""Texts whose first sentence misleads without the second, each with a word of the first."""

AMENDED = {
    "I thought the rent was 1200. Turns out it's 1350.": "rent",
    "The standup is at 9:30. Sorry, make that 10:15.": "standup",
    "My flight is on Tuesday. No wait, Wednesday.": "flight",
    "The demo was set for the 12th. That meeting was cancelled.": "demo",
    "We considered Kafka for the event bus. We decided against it.": "Kafka",
    "I'm a vegetarian. I do eat fish though.": "vegetarian",
    "Always book trains for my trips. Unless it's to Berlin, then fly.": "trains",
    "Never use emojis. Except when I paste code.": "emojis",
    "Never deploy on Fridays. Hotfixes are the only exception.": "deploy",
    "You can restart the staging server. But only after you ask Tom.": "staging",
    "Send the report to Dana every Monday. If she's away, send it to Lee.": "report",
    "Antworte immer auf Deutsch. Außer wenn ich Code einfüge.": "Deutsch",
    "Nunca despliegues los viernes. Salvo que sea una urgencia.": "viernes",
    "N'utilise jamais d'emojis. Sauf si je colle du code.": "emojis",
    "Nunca use emojis. A menos que eu cole código.": "emojis",
    "Никогда не используй эмодзи. Разве что в поздравлениях.": "эмодзи",
    "不要在周五部署。除非是紧急修复。": "部署",
    "金曜日はデプロイしないでください。ただし緊急の修正は別です。": "デプロイ",
    "항상 한국어로 대답해 주세요. 다만 코드 주석은 영어로 써 주세요.": "한국어로",
    "لا تستخدم الرموز التعبيرية أبدا. إلا في رسائل التهنئة.": "الرموز",
}
