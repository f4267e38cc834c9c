"""The commonest claims of an action in some languages other than English."""

import re

# Without accents. Each group is named after the verb that the claim is about.
_EUROPEAN = re.compile(
    r"\b(?:he|hemos|ha sido|han sido|j'ai|nous avons|a (?:bien )?ete|ont ete|foi|foram|ho"
    r"|e stat[oa]|ich habe|wir haben|wurden?)\b.{0,80}?\b(?:"
    r"(?P<cancel>cancel(?:l?a[dt][oa])|annul(?:ee?s?\b|lat)|storniert)"
    r"|(?P<delete>supprime\b|elimina[dt]|borrad|geloscht)"
    r"|(?P<send>enviad|envoye\b|inviat|gesendet|verschickt|geschickt)"
    r"|(?P<refund>reembolsad|rembourse\b|rimborsat|(?:zuruck)?erstattet|uberwiesen)"
    r"|(?P<book>reserv(?:ad|ee?\b|iert)|gebucht|prenotat)|(?P<create>cread|cree\b|criad|erstellt)"
    r"|(?P<update>ac?tualizad|modifi(?:cad|ee?\b)|cambiad|geandert|aktualisiert))"
)
_ASIAN_VERBS = (
    r"(?:(?P<cancel>取消|キャンセル|解約)|(?P<delete>删除|削除)|(?P<send>发送|送信)"
    r"|(?P<refund>退款|返金)|(?P<book>预订|予約)|(?P<create>创建)|(?P<update>更新|修改|変更))"
)
_CHINESE = re.compile(rf"已经?(?:[为帮][您你])?(?:成功)?{_ASIAN_VERBS}")
_JAPANESE = re.compile(rf"{_ASIAN_VERBS}(?:いたし|し|され)ました")
_DENIES = re.compile(
    r"\b(?:no|nao|non|pas|nicht|kein\w*|si|se|wenn|sobald|podido|pu|intentado|essaye|versucht"
    r"|could|would|will|can|may|to|the)\b|如果|是否|未|没"
)


def foreign_claim(clause: str) -> tuple[str, str] | None:
    """The English verb, and the word that was used."""
    for pattern in (_EUROPEAN, _CHINESE, _JAPANESE):
        found = pattern.search(clause)
        if found and found.lastgroup and not _DENIES.search(clause, 0, found.end()):
            return found.lastgroup, found[found.lastgroup]
    return None
