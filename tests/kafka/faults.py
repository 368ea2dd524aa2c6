"""The faults of the fault run, and the workers, feed and verifier that they strike."""

import asyncio
import os
import shutil
import signal
import time
from contextlib import AsyncExitStack, ExitStack, contextmanager
from functools import partial
from itertools import count

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from stream_fim.kafka.clients.readers import briefly
from tests.kafka import feeds, rig
from tests.kafka.cluster import quota
from tests.kafka.feeds import EXACT, NOON

# How often each strikes in a long run. Those that take longest are rarest.
BROKER_FAULTS = {"kill_broker": 5, "stop_broker": 4, "freeze_broker": 1, "rolling_restart": 1}
FAULTS = BROKER_FAULTS | {"throttle": 4, "kill": 3, "lose_disk": 2, "pause": 2, "join": 3}

FLAGS = ("--window", "10m", "--slide", "1m", "--scope", "store", "--shards", 2, *EXACT)
SESSION = ("--session-timeout", os.environ.get("STREAM_FIM_SESSION_TIMEOUT", 3))
PARTITIONS = 3
STORES = 4
QUOTA_BYTES_A_SECOND = 4000
SCOPES = ["all", *(f"store=s{n}" for n in range(STORES))]


class Trial:
    """Two workers, and for a moment three. Each fault strikes just after some input has come."""

    def __init__(self, cluster, kafka, start, verify, rng):
        self.cluster, self.kafka, self.rng = cluster, kafka, rng
        rig.create_input(kafka, PARTITIONS)
        names, login = (f"state{n}" for n in count()), cluster.login(kafka)
        self.start = lambda state=None: start(*FLAGS, *SESSION, state=state or next(names), **login)
        self.messages = []
        self.verifier = verify(self.start(), self.start())
        self.workers = self.verifier.workers
        self._waits = []
        self._feed()
        self._await_slides()

    def strike(self, fault):
        """Returns the longest time from a blow until every scope had slid over later input."""
        self.rng.shuffle(self.workers)
        self._waits.clear()
        getattr(self, fault)()
        for worker in self.workers:
            worker.ready()
        return max(self._waits)

    def kill(self, keep_disk=True):
        with self._blow():
            victim = self.workers.pop()
            victim.kill()
            if not keep_disk:
                shutil.rmtree(victim.state)
            self.workers.append(self.start(victim.state.name))

    def lose_disk(self):
        self.kill(keep_disk=False)

    def pause(self):
        sleeper = self.workers[0]
        with self._blow():
            sleeper.process.send_signal(signal.SIGSTOP)
        with self._blow():  # The other has taken over, and this one does not know.
            sleeper.process.send_signal(signal.SIGCONT)

    def join(self):
        with self._blow():
            self.workers.append(self.start())
        self.workers[-1].ready()
        with self._blow():
            self.workers.pop(0).stop()

    def kill_broker(self):
        self._restart(self.rng.choice(self.cluster.brokers), kill=True)

    def stop_broker(self):
        self._restart(self.rng.choice(self.cluster.brokers), kill=False)

    def rolling_restart(self):
        """A worker is replaced at the end, since tasks that move need the broker that is back."""
        for broker in self.rng.sample(self.cluster.brokers, 3):
            self._restart(broker, kill=False)
        with self._blow():
            leaver = self.workers.pop()
            leaver.stop()
            self.workers.append(self.start(leaver.state.name))

    def freeze_broker(self):
        with ExitStack() as until_slides_resume, self._blow():
            broker = self.rng.choice(self.cluster.brokers)
            until_slides_resume.enter_context(self.cluster.frozen(broker))
        self.cluster.heal()

    def throttle(self):
        with quota(self.kafka, "producer_byte_rate", QUOTA_BYTES_A_SECOND), self._blow():
            pass

    def _restart(self, broker, kill):
        with self._blow():
            broker.stop(kill)
        self.cluster.heal()

    @contextmanager
    def _blow(self):
        """The body strikes. Input that is sent after it must come out before anything is mended."""
        self._feed()
        time.sleep(self.rng.uniform(0, 0.4))
        struck = time.monotonic()
        yield
        self._feed()
        self._await_slides()
        self._waits.append(time.monotonic() - struck)

    def _feed(self):
        for commit in [False] * (self.rng.random() < 0.2) + [True]:
            messages = feeds.receipts(120, len(self.messages), STORES, self.rng.randrange(10**6))
            rig.until(partial(self._try_to_send, messages, commit), "the till")
        self.messages += messages

    def _try_to_send(self, messages, commit):
        """A transaction that fails before its end is aborted by the next, so it can be retried."""

        async def sending():
            till = AIOKafkaProducer(
                bootstrap_servers=self.cluster.answering(),
                transactional_id=f"till-{self.kafka.name}",
                request_timeout_ms=2000,
            )
            async with AsyncExitStack() as stack:
                stack.push_async_callback(lambda: briefly(till.stop()))
                try:
                    await till.start()
                    await till.begin_transaction()
                    deliveries = [
                        await till.send(self.kafka.topic, rig.encoded(m), partition=n % PARTITIONS)
                        for n, m in enumerate(messages)
                    ]
                    await asyncio.gather(*deliveries)
                except KafkaError:
                    return False
                await (till.commit_transaction() if commit else till.abort_transaction())
                return True

        return asyncio.run(asyncio.wait_for(sending(), rig.PATIENCE_S))

    def _await_slides(self):
        end, models = rig.iso(NOON + len(self.messages) - 60), self.verifier.models
        self.verifier.wait(lambda: all((models[s].window or {}).get("end") == end for s in SCOPES))
