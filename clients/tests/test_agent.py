import sys

from model import KEY
from server import CLIENTS, run


def test_a_fact_reaches_the_model_in_the_next_session(server, model, direct, user):
    env = server.environment(OPENAI_BASE_URL=model.url, OPENAI_API_KEY=KEY, OPENAI_MODEL="fake")

    def say(session, message):
        model.prompts.clear()
        example = CLIENTS / "python/examples/openai_agent.py"
        return run(sys.executable, example, user, session, message, env=env).strip()

    reply = say("monday", "My dog is called Marzipan.")
    stored = direct.list_turns(user_id=user, session_id="monday").turns
    assert [turn.text for turn in stored] == ["My dog is called Marzipan.", reply]

    say("tuesday", "What is my dog called? Look up dog.")
    before_the_tool, after_the_tool = (prompt.count("Marzipan") for prompt in model.prompts)
    assert 0 < before_the_tool < after_the_tool
