import logging

from memory_es.cli.log_format import TextFormatter


async def test_an_unexpected_error_is_logged_without_the_text_that_it_quotes(memory, caplog, citus):
    memory.sql("ALTER TABLE log.texts ADD CHECK (body::integer > 0)")
    message = {"role": "user", "content": "Zanzibar"}
    assert (await memory.refusal("conversation/add", messages=[message]))[0] == 500

    (record,) = [record for record in caplog.records if record.exc_info]
    assert "Zanzibar" in logging.Formatter().format(record)
    logged = TextFormatter().format(record)
    assert "Zanzibar" not in logged
    assert ("InternalError" if citus else "InvalidTextRepresentation") in logged
    assert "rows.py" in logged
