import pytest

from plugproof.source.secrets import mask

BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "shape",
    [
        "mysql -uroot -p@ -e 'select 1'",
        "/usr/bin/mysqldump -h db -p'@' shop",
        '"command": "mysql -p\\"@\\" shop"',
        '["mariadb", "-u", "root", "-p@"]',
        "sshpass -p @ ssh -p 22 host",
        "sshpass -p@ ssh host",
        '["sshpass", "-p", "@"]',
        "docker login -u me -p @ host",
        "mongosh -u me -p '@'",
        "redis-cli -h db -a @ ping",
        "sqlcmd -U sa -P @",
        "ldapsearch -w @",
        "openssl enc -pass pass:@",
        "keytool -storepass @",
        "smbclient -U me%@",
        "DB_PASS=@ MYSQL_PWD=@",
        '"X-Auth": "@"',
        "curl -H 'Authorization: @'",
        '{"Proxy": 1, "authorization": "Bearer @"}',
        '-H "Cookie: id=@"',
        '"Cookie": "@"',
    ],
)
def test_a_password_is_masked_and_nothing_else(shape):
    assert mask(shape.replace("@", "opensesame")) == shape.replace("@", "*" * 10)


@pytest.mark.parametrize(
    "text",
    [
        "mkdir -p dir",
        "mysql -p shop",
        "mysql -u root -P3306 --port=1 -p",
        "mysql -e x; mkdir -pv dir",
        "mysql -p$PASSWORD",
        'mysql -p"${PASSWORD}"',
        '["mysql", "-p", "shop"]',
        "sshpass -e ssh -p 2222 host",
        "docker run -p 8080:80 image",
        "docker run --name mongo -p 27017:27017 image",
        "docker run --name mysql -p 3306:3306 image",
        "unzip -p a.zip",
        "curl -b cookies.txt",
        '"Authorization": "Bearer ${TOKEN}"',
        '"Cookie": "id=${SESSION}"',
        "Authorization: required for writes",
        f"grep '{BEGIN}' file",
        "0123456789abcdef" * 4,
    ],
)
def test_other_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize("newline", ["\n", "\\n", " "])
def test_a_private_key_is_masked(newline):
    text = newline.join([BEGIN, "Qk9E" * 16, "Qk9E==", END, "after"])
    hidden = mask(text)
    assert "Qk9E" not in hidden and hidden.endswith("after")
    assert (len(hidden), hidden.count("\n")) == (len(text), text.count("\n"))


def test_one_line_of_a_key_is_masked():
    assert mask("-" + "Qk9E" * 16) == "-" + "*" * 64
