"""`stream-fim produce`"""

from contextlib import closing
from typing import Annotated

from cyclopts import Parameter

from stream_fim.errors import UsageError
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.settings import values
from stream_fim.settings.reading import ReadSettings


def produce(
    *files: Annotated[str, Parameter(allow_leading_hyphen=False)],
    kafka: Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")] = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    timezone: Annotated[str, Parameter(group="Input")] = "UTC",
    partitions: Annotated[int, Parameter(group="Kafka")] = WorkerSettings.partitions,
) -> None:
    """Send files to the input topic, a message for each receipt, in time order.

    Parameters
    ----------
    files
        Files or folders of baskets, or - for standard input.
    timezone
        Places times that have no offset.
    partitions
        The partitions of the input topic, if it has to be created.
    """
    import numpy as np

    from stream_fim.baskets.batch import NO_TIME
    from stream_fim.cli.output import tell
    from stream_fim.input.files.reader import read_files
    from stream_fim.input.messages.encoding import encode_messages
    from stream_fim.kafka.clients.producer import Sender
    from stream_fim.settings.roles import EVERY_FIELD

    if not files:
        raise UsageError("name the files to send, or - for standard input")
    kafka = kafka or KafkaSettings()
    tzinfo = values.zone("timezone", timezone)
    feed = read_files(list(files), reading, zone=tzinfo, fields=[EVERY_FIELD], originals=True)
    unreadable, is_timed = 0, False
    with closing(Sender(kafka, values.whole("partitions", partitions, 1))) as sender:
        for batch in feed:
            blank = np.arange(len(batch))
            if batch.times is not None:
                blank = blank[batch.times == NO_TIME]
            is_timed = is_timed or len(blank) < len(batch)
            if is_timed:
                sender.send(encode_messages(batch), undated=blank.tolist())
            else:  # Baskets without times have only their order, which holds in one partition.
                sender.send(encode_messages(batch), partition=0)
            unreadable += 0 if batch.rejections is None else batch.rejections.astype(bool).sum()
    for note in feed.notes:
        tell(f"Input: {note}")
    if feed.period.left_out:
        tell(f"Left out {feed.period.left_out:,} outside the period.")
    tell(f"Sent {sender.sent:,} messages to {kafka.topic}.")
    if unreadable:
        tell(f"{unreadable:,} could not be read and went as they were, for a worker to reject.")
