"""Words that a writer brings to any subject, so that their being new tells little."""

from handoff_watchdog.grounding.claim_words import stems_of

# They frame, join or report facts.
FRAMING = stems_of(
    "according based given provided passage document source context article text data "
    "information detail summary summarize summarise overview brief concise answer question "
    "mention state say tell note report describe discuss explain indicate suggest show "
    "highlight cover focus refer list cite add claim reveal express emphasize conclude "
    "include contain consist involve feature offer provide give make take use come go put "
    "keep allow help mean need want know call name locate situate find see seem appear "
    "become remain stand serve receive follow lead result cause occur happen consider regard "
    "relate associate depend vary various variety range several number multiple different "
    "specific particular certain general overall main key primary typical usual often common "
    "currently now recently later previously originally initially finally first second third "
    "next last meanwhile despite instead rather addition additional further example instance "
    "term way thing part type kind sort aspect factor option point fact case matter piece "
    "total approximately roughly nearly almost more most less least one new able available "
    "possible likely actually really quite especially specifically notably respectively "
    "together after before due time sure think believe short well known people person "
    "individual customer user reviewer praise mixed positive negative experience off"
)
# They appraise, or name in general what the sources give in particular.
GENERAL = FRAMING | stems_of(
    "good great excellent outstanding exceptional impressive remarkable notable significant major "
    "important crucial essential vital solid strong decent poor bad high low highly widely largely "
    "popular favorite favourite ideal perfect suitable convenient pleasant enjoyable delicious "
    "tasty friendly helpful attentive welcoming comfortable reasonable favorable unfavorable "
    "satisfied dissatisfied dissatisfaction satisfaction disappointed disappointment enjoy love "
    "appreciate recommend commend compliment rave criticize criticise complain complaint concern "
    "comment remark feedback opinion rating rate review patron diner guest visitor client "
    "establishment business venue place spot destination location eatery service staff quality "
    "atmosphere ambiance ambience environment setting selection choice amenity dish meal cuisine "
    "fare menu food item specialize boast operate hour open day week issue problem challenge "
    "drawback benefit advantage improvement improve consistency consistent inconsistent ensure "
    "effort attempt aim seek look try potential potentially incident event situation process "
    "method approach step role impact effect affect importance purpose reason official authority "
    "announce confirm acknowledge argue urge advise warn cite attribute prompt spark face amid "
    "ongoing continue begin start end period respond response receive achieve reach represent "
    "reflect demonstrate identify determine require able simply easily properly carefully "
    "effectively primarily mainly similarly unfortunately ultimately subsequently alternatively"
)
