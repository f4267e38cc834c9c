"""Export one small run with each real instrumentation. Nothing leaves the process.

python -m tests.frameworks.exporting tests/exports

The agent looks up two orders, and then refunds one under an id that it has copied wrongly.
"""

import datetime
import json
import sys
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

SYSTEM = "You work for a shop."
TASK = "The lamp came broken. Please refund it. My account is ACC-20417."
CALLS = [("list_orders", {"account_id": "ACC-20417"}), ("refund", {"order_id": "ORD-583920"})]
REPLY = "Is there anything else that I can do?"


def list_orders(account_id: str) -> dict:
    """List the orders of an account."""
    orders = [{"order_id": "ORD-583902", "item": "lamp"}, {"order_id": "ORD-114275", "item": "rug"}]
    return {"account_id": account_id, "orders": orders}


def refund(order_id: str) -> dict:
    """Refund an order."""
    return {"order_id": order_id, "status": "refunded"}


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        from langchain_core.utils.function_calling import convert_to_openai_tool

        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])


def run_langchain(*callbacks):
    calls = [{"name": n, "args": args, "id": f"call_{n}"} for n, args in CALLS]
    turns = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage(REPLY)]
    agent = create_agent(
        ScriptedModel(messages=iter(turns)), [list_orders, refund], system_prompt=SYSTEM
    )
    agent.invoke({"messages": [("user", TASK)]}, {"callbacks": list(callbacks)})


def in_memory():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def as_otlp(exporter):
    """A batch a line, in the order in which the spans ended."""
    return [MessageToDict(encode_spans([span])) for span in exporter.get_finished_spans()]


def genai(has_content=True):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.models.instrumented import InstrumentationSettings

    parts = iter([*(ToolCallPart(n, args, f"call_{n}") for n, args in CALLS), TextPart(REPLY)])
    model = FunctionModel(lambda messages, info: ModelResponse([next(parts)]))
    provider, exporter = in_memory()
    agent = Agent(model, name="support", instructions=SYSTEM, tools=[list_orders, refund])
    agent.instrument = InstrumentationSettings(
        tracer_provider=provider, include_content=has_content
    )
    agent.run_sync(TASK)
    return as_otlp(exporter)


def genai_without_content():
    return genai(has_content=False)


def openinference(**hidden):
    from openinference.instrumentation import TraceConfig
    from openinference.instrumentation.langchain import LangChainInstrumentor

    provider, exporter = in_memory()
    LangChainInstrumentor().instrument(tracer_provider=provider, config=TraceConfig(**hidden))
    try:
        run_langchain()
    finally:
        LangChainInstrumentor().uninstrument()
    return as_otlp(exporter)


def openinference_without_content():
    return openinference(hide_inputs=True, hide_outputs=True)


def langfuse():
    """The real handler's spans, put into the real type as its server would put them."""
    from langfuse import Langfuse
    from langfuse.api import ObservationV2
    from langfuse.langchain import CallbackHandler

    exporter = InMemorySpanExporter()
    client = Langfuse(
        public_key="public",
        secret_key="unused",
        tracer_provider=TracerProvider(),
        span_exporter=exporter,
    )
    run_langchain(CallbackHandler(public_key="public"))
    client.flush()
    observations = [
        ObservationV2(
            id=f"{span.context.span_id:016x}",
            trace_id=f"{span.context.trace_id:032x}",
            parent_observation_id=span.parent and f"{span.parent.span_id:016x}",
            project_id="shop",
            start_time=datetime.datetime.fromtimestamp(span.start_time / 1e9, datetime.UTC),
            end_time=datetime.datetime.fromtimestamp(span.end_time / 1e9, datetime.UTC),
            name=span.name,
            type=span.attributes["langfuse.observation.type"].upper(),
            input=span.attributes.get("langfuse.observation.input"),
            output=span.attributes.get("langfuse.observation.output"),
        )
        for span in exporter.get_finished_spans()
    ]
    return [{"data": [json.loads(observation.json()) for observation in observations]}]


def langsmith():
    """The runs that LangChain's tracer would send, in the type that `list_runs` gives."""
    from langsmith._internal._serde import dumps_json
    from langsmith.schemas import Run

    def flat(run):
        sent = json.loads(dumps_json(run._get_dicts_safe()))
        # These describe the machine, and the reader has no use for them.
        sent["extra"].pop("runtime", None)
        sent.update(attachments={}, serialized=None, events=None)
        yield Run(**sent).model_dump(mode="json", exclude_none=True)
        for child in run.child_runs:
            yield from flat(child)

    run_langchain(collector := RunCollectorCallbackHandler(_schema_format="original+chat"))
    return list(flat(collector.traced_runs[0]))[::-1]


EXPORTERS = (
    genai,
    genai_without_content,
    openinference,
    openinference_without_content,
    langfuse,
    langsmith,
)


def write_export(exporter, folder):
    path = Path(folder, f"{exporter.__name__}.jsonl")
    path.write_text("".join(json.dumps(entry) + "\n" for entry in exporter()))
    return path


if __name__ == "__main__":
    for each in EXPORTERS:
        write_export(each, sys.argv[1])
