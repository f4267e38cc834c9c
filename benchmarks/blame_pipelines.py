"""Guarded pipelines of several shapes, in which a fault can be planted at any step.

Each ends in a check that a user might write. Honest steps change values too (they look things up,
add tax, filter rows, move a status on), so the origin is not simply the step that changed one.
"""

import random
from typing import Any

from benchmarks.blame_faults import CITIES, NAMES, Case, Node
from handoff_watchdog import checks


def _mentions(*facts: Any) -> Node:
    def keeps_the_facts(payload: Any) -> str | None:
        missing = [fact for fact in facts if str(fact) not in str(payload)]
        return f"{missing[0]} is missing" if missing else None

    return keeps_the_facts


def refund(chance: random.Random) -> Case:
    """A chain with two lookups, whose failure names no upstream value."""
    account, name = f"ACC-{chance.randint(1000, 9999)}", chance.choice(NAMES)
    price = chance.choice((19.0, 49.5, 120.0))
    ticket = f"I was charged twice on account {account}. Please refund one charge. {name}"
    customer = f"cus_{chance.randint(10**5, 10**6)}"
    charges = [{"charge_id": f"ch_{chance.randint(10**4, 10**5)}", "amount": price} for _ in "ab"]

    def classify(ticket):
        """Classify the ticket."""
        return {"intent": "refund", "account_id": account, "status": "new", "priority": 2}

    def route(case):
        """Send the case to a queue."""
        return {**case, "status": "routed", "queue": "billing", "priority": 1}

    def find_customer(account_id):
        """Find the owner of the account."""
        own = account_id == account
        return {"customer_id": customer if own else "cus_40417", "plan": "pro" if own else "free"}

    def history(customer_id):
        """Fetch the customer's charges."""
        return {"currency": "EUR", "charges": charges if customer_id == customer else []}

    def play(stage):
        case = stage("route", route, case=stage("classify", classify, ticket=ticket))
        owner = stage("find_customer", find_customer, account_id=case.get("account_id"))
        stage("history", history, checks.not_empty("charges"), customer_id=owner.get("customer_id"))

    return Case(ticket, play)


def invoice(chance: random.Random) -> Case:
    """A chain of arithmetic: the value that fails is worked out from the one that was spoiled."""
    sku, quantity = f"SKU-{chance.randint(100, 999)}", chance.randint(2, 30)
    price, city = round(chance.uniform(5, 90), 2), chance.choice(CITIES)
    order = f"Please send {quantity} units of {sku} to our {city} office."
    limit = round(quantity * price * 1.5)

    def parse(order):
        """Read the order."""
        return {"sku": sku, "quantity": quantity, "city": city}

    def price_it(line):
        """Look up the price."""
        return {**line, "unit_price": price, "warehouse": "WH-204"}

    def add_up(line):
        """Work out the line's total."""
        return {"sku": line["sku"], "total": round(line["quantity"] * line["unit_price"], 2)}

    def add_tax(bill):
        """Add sales tax."""
        return {**bill, "total": round(bill["total"] * 1.19, 2), "invoice_id": "INV-77120"}

    def play(stage):
        line = stage("price", price_it, line=stage("parse", parse, order=order))
        rules = [checks.in_range("total", 1, limit), _mentions(sku)]
        stage("add_tax", add_tax, rules, bill=stage("add_up", add_up, line=line))

    return Case(order, play)


def trip(chance: random.Random) -> Case:
    """A fan-out to three branches in threads, which are merged and then booked."""
    home, city = chance.sample(CITIES, 2)
    name, nights, day = chance.choice(NAMES), chance.randint(2, 6), chance.randint(13, 28)
    date, fare, rate = f"2027-05-{day}", chance.randint(150, 700), chance.randint(60, 190)
    task = f"Book {name} a trip from {home} to {city} on {day} May 2027, for {nights} nights."
    wish = {"traveller": name, "origin": home, "destination": city, "date": date, "nights": nights}

    def flights(origin, destination, date):
        """Find a flight."""
        return {"flight": f"TP{fare + 1000}", "to": destination, "date": date, "fare": fare}

    def hotels(city, nights):
        """Find a hotel."""
        return {"hotel": "Hotel Aurora", "city": city, "nights": nights, "rate": rate}

    def weather(city, date):
        """Get the forecast."""
        return {"city": city, "high_c": 14 + day % 9, "outlook": "light rain"}

    def merge(traveller, flight, hotel, forecast):
        """Put the itinerary together."""
        stay = hotel["nights"] * hotel["rate"]
        return {"traveller": traveller, "flight": flight, "hotel": hotel, "stay_cost": stay}

    def book(plan):
        """Book the itinerary."""
        flight, cost = plan["flight"], plan["stay_cost"] + plan["flight"]["fare"]
        legs = {"to": flight["to"], "date": flight["date"], "hotel_city": plan["hotel"]["city"]}
        return {"booking": "BK-55102", "traveller": plan["traveller"], **legs, "cost": cost}

    def sleeps_where_it_lands(payload):
        same = payload["to"] == payload["hotel_city"]
        return None if same else f"lands in {payload['to']} but sleeps in {payload['hotel_city']}"

    def play(stage):
        plan = stage("plan", lambda task: dict(wish), task=task)
        to, when = plan["destination"], plan["date"]
        flight, hotel, forecast = stage.fan_out(
            lambda: stage("flights", flights, origin=plan["origin"], destination=to, date=when),
            lambda: stage("hotels", hotels, city=to, nights=plan["nights"]),
            lambda: stage("weather", weather, city=to, date=when),
        )
        parts = {"flight": flight, "hotel": hotel, "forecast": forecast}
        merged = stage("merge", merge, traveller=plan["traveller"], **parts)
        budget = checks.in_range("cost", fare, (fare + nights * rate) * 1.1)
        stage("book", book, [budget, sleeps_where_it_lands, _mentions(name, date)], plan=merged)

    return Case(task, play)


def newsletter(chance: random.Random) -> Case:
    """A chain of prose, in which each step rewords the last."""
    city, name = chance.choice(CITIES), chance.choice(NAMES)
    staff, revenue = chance.randint(120, 980), round(chance.uniform(11, 90), 1)
    source = (
        f"The {city} plant, led by {name}, made {revenue} million euros last year. "
        f"It employs {staff} people and ships to 14 countries."
    )

    def take_notes(report):
        """Take notes on the report."""
        return f"Site: {city}. Head: {name}. Sales of {revenue} million, with {staff} staff."

    def draft(notes):
        """Write a paragraph."""
        return f"Good news this quarter. {notes.replace('Site:', 'We visited').replace(':', ' is')}"

    def edit(draft):
        """Polish the paragraph."""
        return draft.replace("Good news this quarter.", "Here is the news for Spring.")

    def play(stage):
        text = stage("draft", draft, notes=stage("notes", take_notes, report=source))
        text = stage("edit", edit, draft=text)
        rules = _mentions(city, name, revenue, staff)
        stage("lay_out", lambda text: {"issue": 212, "body": text}, rules, text=text)

    return Case("Write the newsletter's item on the plant.", play)


def payroll(chance: random.Random) -> Case:
    """Map and reduce: one worker for each sheet of rows, then a sum that must match the books."""
    sheets = [
        [
            {"staff_id": f"E{chance.randint(1000, 9999)}", "pay": chance.randint(900, 5000)}
            for _ in range(chance.randint(2, 4))
        ]
        for _ in range(3)
    ]
    booked = sum(row["pay"] for sheet in sheets for row in sheet)
    drafts = [{"staff_id": "E0001", "pay": 0}]

    def clean(rows):
        """Remove rows with no pay."""
        return {"rows": [row for row in rows if row["pay"]], "checked": True}

    def total(parts):
        """Add up the sheets."""
        return {"total": sum(row["pay"] for part in parts for row in part["rows"]), "sheets": 3}

    def matches_the_books(payload):
        return None if payload["amount"] == booked else f"the books say {booked}"

    def play(stage):
        parts = stage.fan_out(
            *(
                lambda n=n, rows=rows: stage(f"clean_{n}", clean, rows=rows + drafts * (n % 2))
                for n, rows in enumerate(sheets)
            )
        )
        summed = stage("total", total, parts=parts)
        signed = stage("approve", lambda run: {**run, "approver": "Lena Novak"}, run=summed)
        order = {"batch": "PAY-2291", "currency": "EUR"}
        stage("pay", lambda run: {**order, "amount": run["total"]}, matches_the_books, run=signed)

    return Case("Run this month's payroll.", play)


def release(chance: random.Random) -> Case:
    """A diamond: two branches of two steps each, which rename their fields on the way."""
    version, build = f"v{chance.randint(2, 9)}.{chance.randint(10, 40)}", chance.getrandbits(40)
    service, copies = chance.choice(("checkout", "search", "ledger")), chance.randint(3, 9)
    task = f"Roll out {service} {version} on {copies} replicas."

    def is_as_asked(payload):
        if payload["image"] != f"registry/{service}:{version}":
            return f"cannot pull {payload['image']}"
        if not payload["approved"]:
            return "approved is false"
        return None if payload["replicas"] == copies else "replicas differs from the plan"

    def play(stage):
        wish = {"service": service, "version": version, "count": copies}
        plan = stage("plan", lambda task: dict(wish), task=task)

        def package():
            made = {"digest": f"sha{build:x}", "seconds": 184}
            built = stage("build", lambda **a: a | made, name=plan["service"], tag=plan["version"])
            image = {"image": f"registry/{built['name']}:{built['tag']}"}
            return stage("push", lambda build: image, build=built)

        def size():
            quota = stage(
                "quota", lambda count: {"granted": count, "ok": True}, count=plan["count"]
            )
            spec = {"replicas": quota["granted"], "approved": quota["ok"], "memory_mb": 512}
            return stage("size", lambda quota: spec, quota=quota)

        image, spec = stage.fan_out(package, size)
        stage("apply", lambda image, spec: image | spec, is_as_asked, image=image, spec=spec)

    return Case(task, play)


def helpdesk(chance: random.Random) -> Case:
    """Retrieval, an answer that is held to its sources, and a mail to the one who asked."""
    name, days, order = chance.choice(NAMES), chance.randint(14, 90), chance.randint(10**5, 10**6)
    email = f"{name.split()[0].lower()}{chance.randint(10, 99)}@example.org"
    question = f"How long do I have to return order RX-{order}? Write to {email}."
    pages = [
        {"page": "KB-310", "text": f"Goods may be returned within {days} days of delivery."},
        {"page": "KB-877", "text": "Delivery takes 4 days, or 2 by express."},
    ]

    def answer(order, passage):
        """Answer from the passage."""
        return {"reply": f"About order {order}: {passage}", "tone": "friendly"}

    def play(stage):
        read = {"order": f"RX-{order}", "email": email, "topic": "returns"}
        asked = stage("read", lambda question: dict(read), question=question)
        best = stage("rank", lambda topic, pages: pages[0], topic=asked["topic"], pages=pages)
        reply = stage("answer", answer, order=asked["order"], passage=best["text"])
        rules = _mentions(email, f"RX-{order}", f"{days} days")
        stage("mail", lambda **mail: mail, rules, to=asked["email"], body=reply["reply"])

    return Case(question, play)


SHAPES = (refund, invoice, trip, newsletter, payroll, release, helpdesk)
