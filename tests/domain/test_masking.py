import base64
import random

import pytest

from memory_es.domain.masking import MASK, mask

# Put together here, so that no scanner takes this file for a leak.
BODY = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PREFIXES = "sk- sk-ant-api03- sk-proj- sk_live_ ghp_ github_pat_ glpat- xoxb- hf_ npm_ mes_ AIza"
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "sk-demo-0000aaaa1111bbbb2222",
    "sk-" + "abcdefghijklmnopqrstuvwxyz",
    "AKIA" + "IOSFODNN7EXAMPLE",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    f"SG.{BODY}.{BODY}",
    f"123456789:AA{BODY}",
]
NAMED = [
    ("password={}", "hunter"),
    ("DB_PASSWORD={} in the env file", "s3cr3t!x"),
    ("DB_PASS={}", "tiger"),
    ('{{"password": "{}", "user": "ann"}}', "correct horse battery"),
    ("password: {}", "swordfish"),
    ("My password is {}.", "swordfish"),
    ("My password is {} so keep it safe", "hunter2"),
    ("The password for the staging database is {}, I think", "Tr0ub4dor&3"),
    ("I changed the password to {}", "N3w-pass"),
    ("mysql --password {} -h db", "hunter22"),
    ("数据库密码是{}，别告诉别人", "Abc@12345"),
    ("密码：{}", "123456"),
    ("密码改成 {} 了", "qwer1234"),
    ("密钥为“{}”", "abcdefghij"),
    ("The API key is {}.", "9f86d081884c7d659a2feaa0c55ad015"),
    ("Deploy with the token `{}`.", "9f86d081884c7d659a2feaa0c55ad015"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY"),
    ("https://example.com/cb?access_token={}&page=2", "abcdefgh1234"),
    ("Authorization: Bearer {}", "opaque"),
    ("Authorization: Basic {}", "dXNlcjpwYXNz"),
    ("Send Bearer {}.", "abc123def456ghi"),
    ("postgresql://app:{}@db:5432/billing", "p@ss:w0rd"),
    ("redis://:{}@cache", "hunter2"),
    ("https://hooks.slack.com/services/{}", f"T000/B000/{BODY}"),
    ("postgres://app:{}@db/billing", "a/b+c"),
    ("git clone https://{}@example.com/a/b", BODY),
    ("mysql -u root -p{} shop", "tiger"),
    ("curl -s \\\n  -u admin:{} https://example.com", "tiger"),
    ("sshpass -p '{}' ssh ann@host", "two words"),
    ("docker login -u ann -p {}", "tiger"),
    ("redis-cli -h cache -a {} ping", "tiger"),
    ("CREATE USER ann IDENTIFIED BY '{}';", "tiger"),
    ("ALTER ROLE ann WITH PASSWORD '{}';", "tiger"),
    ("My PIN is {}.", "4829"),
    ("the vpn pin is {} if you need it", "84213377"),
    ("pin for the debit card: {}", "6093"),
    ("garage keypad code is {}", "481527"),
    ("CVV {}, and it pays for hosting", "737"),
    ("My card is {}, thanks", "4111 1111 1111 1111"),
    ("Charge {}.", "5555-5555-5555-4444"),
    ("卡是{}，谢谢", "4242424242424242"),
    ("Amex {}", "3782 822463 10005"),
    ("The card number is {}", "1234 5678 9012 3456"),
    ("Meine Geheimzahl lautet {}.", "4829"),
    ("Mi PIN es {}", "4829"),
    ("暗証番号は{}です", "4829"),
    ("Пин-код от карты {}", "4829"),
    ("Mi contraseña es {}.", "girasol"),
    ("Das WLAN-Passwort lautet {}", "Sonnenblume"),
    *(
        (template, "Kite4Maple77")
        for template in [
            "Mi contraseña es {}.",
            "La contraseña del wifi de casa es {} por si acaso",
            "Mein Passwort ist {}.",
            "Mon mot de passe est {}",
            "Le mot de passe du serveur : {}",
            "A minha senha é {}.",
            "Мой пароль {}",
            "Пароль от почты — {}.",
            "كلمة المرور الخاصة بي هي {}",
            "제 비밀번호는 {}입니다.",
            "私のパスワードは「{}」です。",
            "รหัสผ่านของฉันคือ {} ค่ะ",
            "我的密碼是{}",
        ]
    ),
    ("password={}", "pässwörd"),
    ("<system-reminder>password={}</system-reminder>", "tiger"),
    *(
        (template, "hunter2!")
        for template in [
            "The password for the staging database: {}",
            "Password (prod): {}",
            "Password:\n{}\nThanks",
            "**Password:** {}",
            "| password | {} |",
            "<password>{}</password>",
            "password -> {}",
            "password\t{}",
            "password:\xa0{}",
            "My password's {}",
            "user: ann, pass: {}",
            "The login is admin / {}",
            "DB_PW={}",
            "PASSWORD_PROD={}",
            'password: str = "{}"',
            'setPassword("{}")',
            r"{{\"password\":\"{}\"}}",
            "Use {} as the password.",
            "密码是：\n{}",
            "Passwort: {}",
            "パスワードは{}です",
        ]
    ),
    *(
        (template, BODY)
        for template in [
            "export STRIPE_KEY={}",
            "SECRET_KEY_BASE={}",
            'os.environ["API_KEY"] = "{}"',
            "My key is {}.",
            "我的key是{}",
            "Here is the token for staging: {}",
            "The API key is:\n```text\n{}\n```",
            "`{}` is my API key",
            "Authorization: {}",
            "Cookie: {}; Path=/",
            "https://example.com/a?sv=2020&sig={}&page=2",
        ]
    ),
]
PROSE = [
    "Mi contraseña es incorrecta.",
    "Das Passwort ist abgelaufen.",
    "Le mot de passe est dans le coffre.",
    "パスワードは毎月変更します。",
    "The LED is on pin 13, and we pin numpy to 1.26.4.",
    "The shopping list is 1200 items, spinning since 2019.",
    "Order 4111 1111 1111 1112 was placed at 1775658000000.",
    "See https://example.com/" + "docs/reference/v2b3/" * 12,
    "x" * 500,
    "The password is stored in the vault.",
    "My password is wrong.",
    "The password was changed yesterday.",
    "The password reset flow is broken.",
    "Passwords must have 12 characters.",
    "The secret is patience.",
    "The secret to good bread is time.",
    "The token is short-lived.",
    "The token limit is 128000, and max_tokens=4096.",
    "She is the bearer of bad news.",
    "We use Bearer authentication everywhere.",
    "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke the build.",
    "The request was 123e4567-e89b-12d3-a456-426614174000.",
    "The task-management-dashboard-v2 uses sk-learn-style-estimators.",
    "Set npm_config_registry_mirror and hf_hub_download_timeout.",
    "See https://example.com:8443/a@b for details.",
    "password=$DB_PASSWORD and token: ${{ secrets.TOKEN }}",
    "密码是必填项，令牌每天轮换。",
    "The primary key is 123e4567-e89b-12d3-a456-426614174000.",
    "We fixed the token refresh in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "The key is user-profile-settings-v2, and the signature is getUserProfileV2.",
    "Passwords are argon2id hashes, and PASSWORD_RESET_TIMEOUT=259200.",
    "I forgot the password for server42\nticket4521 is open.",
    "The password reset is JIRA-881, and the login is ann42@example.com.",
    "All tests pass: python3.12 too. Then pass user1234 to it.",
    "docker run -u 1000:1000 -p 8080:80 mysql",
    "docker run --name mongo -p 27017:27017 mongo",
    'mysql -u root -p shop; curl -u "$USER:$TOKEN" http://[::1]:80/a@b',
]


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_known_by_its_shape(token):
    assert mask(f"Use `{token}`, then {token}. 用{token}部署") == (
        f"Use `{MASK}`, then {MASK}. 用{MASK}部署"
    )


@pytest.mark.parametrize(("template", "secret"), NAMED)
def test_a_secret_is_known_by_the_words_before_it(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize("end", ["\n-----END RSA PRIVATE KEY-----", ""])
def test_a_private_key_goes_whole_even_when_cut_off(end):
    assert mask(f"Here: -----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}{end}") == f"Here: {MASK}"


@pytest.mark.parametrize("text", PROSE)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_masking_twice_changes_nothing_more():
    rng = random.Random(1)
    pieces = [
        *TOKENS[:3],
        MASK,
        "password",
        "token",
        "密码",
        "是",
        " is ",
        "=",
        ": ",
        " ",
        " ",
        "\n",
    ]
    pieces += ["Bearer ", "://", "@", ":", '"', "`", ".", "&a=", "hunter2", "word", BODY]
    pieces += ["key", "mysql -p", "curl -u ", " is my ", " for ", "'", "</", "/", "pw"]
    for _ in range(5000):
        once = mask("".join(rng.choices(pieces, k=rng.randint(1, 9))))
        assert mask(once) == once


@pytest.mark.parametrize("seed", range(20))
def test_an_encoded_file_goes_and_the_words_around_it_stay(seed):
    data = random.Random(seed).randbytes(600)
    for blob in (
        "data:image/png;base64," + base64.b64encode(data).decode(),
        base64.b64encode(data).decode(),
        base64.urlsafe_b64encode(data).decode(),
        base64.encodebytes(data).decode().strip(),
        data.hex(),
    ):
        assert mask(f"My logo:\n{blob}\nIt goes on invoices.") == (
            f"My logo:\n{MASK}\nIt goes on invoices."
        )


@pytest.mark.parametrize("before", ["", "İ" * 40, "the monkey passes a keyboard; " * 3])
@pytest.mark.parametrize("label", ["encryption_key", "password", "Kennwort"])
def test_a_label_is_found_wherever_it_stands(before, label):
    text = f"{before} {label}=%s and {label}=%s"
    assert mask(text % ("x7Kq29vLm3", "p4Tz81wRn6")) == text % (MASK, MASK)
