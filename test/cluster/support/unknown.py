# Work and servers that no manifest gives away. KIND picks one, and PEER is the address of the Pod that runs `peer`.
import http.server, os, socket, subprocess, threading, time

PEER = os.environ.get("PEER")


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello\n")


def in_background(task, *args):
    threading.Thread(target=task, args=args, daemon=True).start()


def every(seconds, task):
    while True:
        try:
            task()
        except OSError:
            pass
        time.sleep(seconds)


def call(host, port):
    with socket.create_connection((host, port), 2) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        connection.recv(100)


def compute(share):
    start, used = time.monotonic(), time.process_time()
    while True:
        while time.process_time() - used < share * (time.monotonic() - start):
            pass
        time.sleep(0.5)


def wait(family, host):
    connection = socket.socket(family)
    connection.connect((host, 9000))
    connection.recv(1)


def upload():
    connection = socket.create_connection((PEER, 9000))
    every(1, lambda: connection.sendall(b"x" * 100))


def peer():
    """Holds every connection to 9000 without an answer, and keeps calling whoever has connected to 9001."""
    silent, callers = socket.create_server(("", 9000), backlog=100), socket.create_server(("", 9001))
    while silent:
        host = callers.accept()[1][0]
        in_background(every, 4, lambda host=host: call(host, 7000))


KINDS = {
    "rest": threading.Event().wait,
    "wait": lambda: wait(socket.AF_INET, PEER),
    "wait-ipv6": lambda: wait(socket.AF_INET6, f"::ffff:{PEER}"),
    "poll": lambda: every(20, lambda: call(PEER, 7000)),
    "poll-udp": lambda: every(20, lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", (PEER, 53))),
    "upload": upload,
    "compute": lambda: compute(0.004),
    "compute-more": lambda: compute(0.02),
    "spawn": lambda: every(20, lambda: subprocess.run("true")),
    "announce": lambda: (socket.create_connection((PEER, 9001)).close(), threading.Event().wait()),
    "peer": peer,
}

if os.environ.get("LISTENS") == "yes":
    in_background(http.server.ThreadingHTTPServer(("", 7000), Handler).serve_forever, 3600)
KINDS[os.environ["KIND"]]()
