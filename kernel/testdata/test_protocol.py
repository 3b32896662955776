"""The kernel's messages, as jupyter_client and jupyter_kernel_test see them."""

import contextlib
import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import jupyter_kernel_test
import psutil
import pytest
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import KernelManager
from jupyter_kernel_test.msgspec_v5 import validate_message

PATIENCE = 120

Kernel = tuple[KernelManager, BlockingKernelClient]


class Conformance(jupyter_kernel_test.KernelTests):
    kernel_name = "tfrepl"
    language_name = "go"
    file_extension = ".go"
    code_hello_world = 'fmt.Println("hello, world")'
    code_stderr = 'fmt.Fprintln(os.Stderr, "oops")'
    code_generate_error = "tf.Ones(2, 3).MatMul(tf.Ones(2, 3))"
    code_execute_result = (
        {"code": "6 * 7", "result": "42"},
        {"code": "tf.Ones(2, 2)", "mime": "text/html"},
    )
    code_display_data = (
        {"code": "display.Show(display.Plot([]float64{1, 4, 9}))", "mime": "image/png"},
    )
    code_clear_output = "display.Clear()"
    code_inspect_sample = "tf.Const"
    completion_samples = ({"text": "strings.ToUpperS", "matches": ["ToUpperSpecial"]},)
    complete_code_samples = ("x := 1", "func f() {\n}")
    incomplete_code_samples = ("for {", "x := 1 +", "s := `open")
    code_history_pattern = "6 ? 7"
    supported_history_operations = ("tail", "range", "search")

    def setUp(self) -> None:
        # The suite gives each IOPub message 0.1 s, which a busy machine may miss.
        channel = self.kc.iopub_channel
        channel.get_msg = lambda timeout: type(channel).get_msg(channel, PATIENCE)

    def flush_channels(self) -> None:
        """Reads up to the answer to a request of its own, so it needs no timeout."""
        marker = self.kc.comm_info()
        while self.kc.get_shell_msg()["parent_header"]["msg_id"] != marker:
            pass
        while True:
            message = self.kc.iopub_channel.get_msg(PATIENCE)
            state = message["content"].get("execution_state")
            if state == "idle" and message["parent_header"]["msg_id"] == marker:
                return

    test_pager = None  # payloads are deprecated, and the kernel sends none


class Welcome(jupyter_kernel_test.IopubWelcomeTests):
    kernel_name = "tfrepl"
    support_iopub_welcome = True


@contextlib.contextmanager
def started(**options: str) -> Iterator[Kernel]:
    manager = KernelManager(kernel_name="tfrepl", **options)
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(PATIENCE)
        yield manager, client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel() -> Iterator[Kernel]:
    with started() as pair:
        yield pair


def run(
    client: BlockingKernelClient,
    code: str,
    on_output: Callable[[], None] = lambda: None,
    **options: Any,
) -> tuple[dict[str, Any], str]:
    """Returns a cell's reply and what it printed; every message must fit the schema."""
    printed = []

    def take(message: dict[str, Any]) -> None:
        validate_message(message)
        if message["msg_type"] == "stream":
            printed.append(message["content"]["text"])
            on_output()

    reply = client.execute_interactive(
        code, output_hook=take, timeout=PATIENCE, **options
    )
    validate_message(reply, "execute_reply")
    return reply["content"], "".join(printed)


def engine_of(client: BlockingKernelClient) -> psutil.Process:
    return psutil.Process(int(run(client, "fmt.Print(os.Getpid())")[1]))


def assert_ends(process: psutil.Process) -> None:
    deadline = time.monotonic() + PATIENCE
    with contextlib.suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_ipc() -> None:
    # A socket's path may have about 100 bytes, which rules out pytest's folders.
    with (
        tempfile.TemporaryDirectory() as folder,
        started(transport="ipc", ip=os.path.join(folder, "k")) as (_, client),
    ):
        assert run(client, "fmt.Print(tf.Ones(3).Sum().Item())")[1] == "3"


@pytest.mark.parametrize("by_signal", [False, True])
def test_an_interrupt_keeps_the_values(kernel: Kernel, by_signal: bool) -> None:
    manager, client = kernel

    def interrupt() -> None:
        if by_signal:
            manager.signal_kernel(signal.SIGINT)
        else:
            manager.interrupt_kernel()

    run(client, "x := tf.Const(5)")
    reply, _ = run(client, 'fmt.Print("go")\nfor { x.Add(x) }', interrupt)
    assert reply["ename"] == "Interrupted"
    assert run(client, "fmt.Print(x.Item())")[1] == "5"


def test_restart_and_kill_leave_no_engine(kernel: Kernel) -> None:
    manager, client = kernel
    run(client, "x := 1")
    first = engine_of(client)
    manager.restart_kernel()
    client.wait_for_ready(PATIENCE)
    assert_ends(first)
    reply, _ = run(client, "x")
    assert (reply["status"], reply["execution_count"]) == ("error", 1)

    second = engine_of(client)
    client.execute("for {}")
    manager.provisioner.process.kill()
    assert_ends(second)


def test_input_and_user_expressions(kernel: Kernel) -> None:
    _, client = kernel
    reply, printed = run(
        client,
        'var n int\nfmt.Print("n? ")\nfmt.Scanln(&n)\nfmt.Print(n + 1)',
        allow_stdin=True,
        stdin_hook=lambda request: client.input("20"),
        user_expressions={"twice": "2 * n"},
    )
    assert printed == "n? 21"
    assert reply["user_expressions"]["twice"]["data"]["text/plain"] == "40"


def test_run_all_stops_at_a_failure(kernel: Kernel) -> None:
    _, client = kernel
    client.execute('fmt.Scanln()\npanic("no")', allow_stdin=True)
    client.execute("ran := true")
    client.get_stdin_msg(timeout=PATIENCE)
    client.input("")
    replies = [client.get_shell_msg(timeout=PATIENCE)["content"] for _ in range(2)]
    assert [reply["status"] for reply in replies] == ["error", "aborted"]


def test_what_c_writes_keeps_its_place(kernel: Kernel) -> None:
    _, client = kernel
    code = (
        'fmt.Print("a")\nop.PrintV2(tf.Const("b"))\nfmt.Print("c")\n'
        "for i := range 100000 { fmt.Println(i) }"
    )
    lines = "".join(f"{i}\n" for i in range(100000))
    printed = run(client, code, allow_stdin=False)[1]
    assert printed[:4] == "ab\nc"
    assert printed[4:] == lines
