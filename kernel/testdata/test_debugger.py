"""The debug protocol, as jupyter_client sees it."""

from ipykernel.compiler import murmur2_x86
from test_protocol import PATIENCE, engine_of, run, started

CELL = 'for i := range 5 {\r\n\tfmt.Print("é", i)\r\n}'


def ask(client, command, **arguments):
    request = {"type": "request", "seq": 1, "command": command, "arguments": arguments}
    client.control_channel.send(client.session.msg("debug_request", request))
    while (reply := client.get_control_msg(timeout=PATIENCE))[
        "msg_type"
    ] != "debug_reply":
        pass
    assert reply["content"]["success"], reply
    return reply["content"]["body"]


def await_event(client, name):
    while True:
        message = client.get_iopub_msg(timeout=PATIENCE)
        if message["msg_type"] == "debug_event" and message["content"]["event"] == name:
            return message["content"]["body"]


def set_breakpoint(client):
    assert not ask(client, "debugInfo")["isStarted"]
    ask(client, "initialize")
    ask(client, "attach")
    path = ask(client, "dumpCell", code=CELL)["sourcePath"]
    breakpoints = [{"line": 2, "condition": "i == 3"}]
    ask(client, "setBreakpoints", source={"path": path}, breakpoints=breakpoints)
    return path


def run_to_breakpoint(client, path):
    client.execute(CELL)
    assert await_event(client, "stopped")["reason"] == "breakpoint"
    (frame,) = ask(client, "stackTrace", threadId=1)["stackFrames"]
    assert (frame["source"]["path"], frame["line"]) == (path, 2)
    assert ask(client, "evaluate", expression="i", frameId=frame["id"])["result"] == "3"


def test_a_client_can_work_out_a_cells_path():
    with started() as (_, client):
        info = ask(client, "debugInfo")
        for code in ["", "a", "ab", "abc", "abcd", CELL]:
            digest = murmur2_x86(code, info["hashSeed"])
            path = f"{info['tmpFilePrefix']}{digest}{info['tmpFileSuffix']}"
            assert ask(client, "dumpCell", code=code)["sourcePath"] == path


def test_a_stop_survives_a_new_client_and_ends_with_an_interrupt():
    with started() as (manager, client):
        path = set_breakpoint(client)
        run_to_breakpoint(client, path)
        other = manager.client(session=client.session.clone())
        other.session.session = "another"
        other.start_channels()
        info = ask(other, "debugInfo")
        other.stop_channels()
        assert info["stoppedThreads"] == [1]
        assert info["breakpoints"][0]["source"] == path

        manager.interrupt_kernel()
        await_event(client, "continued")
        assert (
            client.get_shell_msg(timeout=PATIENCE)["content"]["ename"] == "Interrupted"
        )
        assert run(client, "fmt.Print(1)")[1] == "1"


def test_breakpoints_outlive_the_engine_but_not_the_kernel():
    with started() as (manager, client):
        path = set_breakpoint(client)
        engine = engine_of(client)
        run_to_breakpoint(client, path)
        engine.kill()
        await_event(client, "continued")
        assert (
            client.get_shell_msg(timeout=PATIENCE)["content"]["ename"]
            == "EngineRestart"
        )
        run_to_breakpoint(client, path)

        manager.restart_kernel()
        client.wait_for_ready(PATIENCE)
        assert run(client, CELL)[1] == "é0é1é2é3é4"
