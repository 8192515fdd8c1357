"""A DNS server on loopback."""

from dnslib import AAAA, QTYPE, RCODE, RR, A
from dnslib.server import DNSLogger, DNSServer


class NameServer:
    def __init__(self, records, ttl=300, failing=False):
        self.records, self.ttl, self.failing, self.asked = records, ttl, failing, []
        self._server = DNSServer(self, address="127.0.0.1", port=0, logger=DNSLogger(logf=lambda line: None))
        self.address = f"127.0.0.1:{self._server.server.server_address[1]}"

    def __enter__(self):
        self._server.start_thread()
        return self

    def __exit__(self, *_):
        self._server.stop()
        self._server.server.server_close()

    def resolve(self, request, handler):
        name, kind, reply = str(request.q.qname).rstrip(".").lower(), request.q.qtype, request.reply()
        if kind == QTYPE.A:
            self.asked.append(name)
        if self.failing or name not in self.records:
            reply.header.rcode = RCODE.SERVFAIL if self.failing else RCODE.NXDOMAIN
        elif kind == (QTYPE.AAAA if ":" in (address := self.records[name]) else QTYPE.A):
            reply.add_answer(RR(request.q.qname, kind, rdata=(AAAA if ":" in address else A)(address), ttl=self.ttl))
        return reply
