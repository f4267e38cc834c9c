"""Words that often go with a failure. They decide nothing: they send a text to the grader.

The grader reads English, so what other languages say of failure and success is glossed for it.
"""

import re

from handoff_watchdog.core.text import key_words, spelled_key
from handoff_watchdog.payload.words import fold

_ENGLISH = re.compile(
    r"(?<![a-z])(?:err(?:or(?:s|ed)?|no)?|exceptions?|fail(?:ed|ures?|s)?|fault|fatal|panic"
    r"|traceback|un(?:able|authori[sz]ed|authenticated|available|reachable|supported|recogni[sz]ed"
    r"|expected|successful|processable|deliverable|defined)|in(?:valid|sufficient|correct|complete)"
    r"|(?:could|can|do|does|did|is|was)(?: ?not|n't)|can't|denied|declined|rejected|refused|blocked"
    r"|forbidden|aborted|bounced|expired|revoked|suspended|throttled|exceed(?:ed|s)|exhausted"
    r"|not (?:be |been )?(?:[a-z]{2,20}ed|found|available|valid|exist|set|sent|an?)|no such"
    r"|unknown [a-z]+|bad [a-z]+|illegal|malformed|ambiguous|missing|required|must|too many|quota"
    r"|limit(?:ed)?|timed? ?out|try again|(?:log|sign) ?in to|went wrong|maintenance|captcha"
    r"|enable javascript|usage:|exit (?:code|status)|killed)(?![a-z])"
)
# Stems, with "_" for a space. None begins an English word.
_GLOSSES = {
    "no error": "sin_error sem_erro sans_erreur aucune_erreur keine_fehler ohne_fehler fehlerfrei "
    "nessun_errore senza_errori geen_fout без_ошиб ошибок_нет bez_błęd 无错误 没有错误 无异常 "
    "エラーなし エラーはありません 오류_없 오류가_없",
    "error": "erreur errore erro_ erro: fehler fout foutmelding błąd błęd chyba chybn hiba virhe "
    "fejl feil_ fel_ ett_fel hata_ hata: hatası eroare kesalahan galat lỗi ошибк помилк σφάλμα "
    "错误 錯誤 异常 異常 出错 有误 エラー 오류 에러 ผิดพลาด त्रुटि خطأ خطا שגיאה",
    "failed": "falló fallo fallid falha falhou échec échou fehlgeschlagen gescheitert fallit "
    "non_riuscit mislukt misslyck nie_powiod nie_udało selhal nepodařilo başarısız gagal thất_bại "
    "не_удалось не_вдалося сбой 失败 失敗 실패 ล้มเหลว ไม่สำเร็จ विफल فشل",
    "cannot": "no_se_pu no_es_posible no_fue_posible imposible não_foi_possível não_é_possível "
    "impossível impossible_d n'a_pas_pu konnte_nicht kann_nicht nicht_möglich "
    "impossibile non_è_possibile kan_niet kon_niet nie_można nelze kunde_inte tidak_dapat "
    "không_thể невозможно 无法 無法 不能 不支持 できません 수_없 ไม่สามารถ تعذر",
    "not found": "no_encontrad no_se_encontr no_existe não_encontrad não_existe introuvable "
    "non_trouvé n'existe_pas inconnu nicht_gefunden existiert_nicht unbekannt non_trovat "
    "non_esiste niet_gevonden bestaat_niet nie_znaleziono nie_istnieje nenalezen hittades_inte "
    "bulunamadı tidak_ditemukan không_tìm_thấy không_tồn_tại не_найден не_существует 不存在 "
    "未找到 找不到 没有找到 見つかりません 存在しません 찾을_수_없 존재하지_않 ไม่พบ "
    "नहीं_मिल غير_موجود",
    "no results": "resultados_para sin_resultados ningún_resultado nenhum_resultado aucun_résultat "
    "keine_ergebnisse keine_treffer nessun_risultato geen_resultaten brak_wyników inga_resultat "
    "ничего_не 暂无 无结果 相关结果 符合条件 該当する 결과가_없",
    "denied": "denegad no_autorizad rechazad sin_permiso no_tiene_permiso negado não_autorizad "
    "recusad sem_permissão refusé interdit non_autorisé verweigert keine_berechtigung abgelehnt "
    "nicht_autorisiert gesperrt negato rifiutat non_autorizzat geweigerd geen_toegang odmow "
    "brak_uprawnień odrzuc odepřen nekad reddedil yetkisiz ditolak từ_chối không_có_quyền "
    "запрещ отказ отклон недостаточно 拒绝 拒絕 权限 未授权 禁止 未登录 不足 拒否 権限 거부 "
    "권한 ปฏิเสธ अस्वीकृत مرفوض",
    "invalid": "inválido inválida no_válid no_es_válid invalide non_valide ungültig non_valid "
    "ongeldig nieprawidłow neplatn ogiltig geçersiz tidak_valid không_hợp_lệ неверн недопустим "
    "некорректн 无效 無效 不正确 非法 不合法 不能为空 缺少 無効 不正 正しくありません 유효하지_않 "
    "잘못된 ไม่ถูกต้อง अमान्य غير_صالح",
    "expired": "caducad expirad expirou a_expiré abgelaufen scadut verlopen wygas vypršel gått_ut "
    "süresi_dol kedaluwarsa hết_hạn истек 过期 過期 失效 期限切れ 期限が切れ 만료 หมดอายุ انتهت",
    "limit exceeded": "superado excedid demasiadas muitas_solicit dépassé trop_de_requêtes "
    "überschritten zu_viele superato troppe_richieste overschreden przekrocz překročen aşıldı "
    "terlampaui vượt_quá превышен слишком_много 超过 超出 超限 频繁 上限 超え 초과 تجاوز",
    "unavailable": "no_disponible no_está_disponible indisponív indisponible nicht_verfügbar "
    "nicht_erreichbar zeitüberschreitung wartung non_disponibile niet_beschikbaar niedostępn "
    "nedostupn otillgänglig tidak_tersedia недоступ 不可用 繁忙 超时 维护 タイムアウト "
    "メンテナンス 利用できません 점검 시간_초과 غير_متاح",
    "try again": "inténtelo intente_de_nuevo vuelva_a_int tente_novamente réessay erneut riprov "
    "opnieuw spróbuj_ponownie znovu försök_igen tekrar_dene coba_lagi thử_lại повторите "
    "попробуйте 重试 再试 再試行 再度お試し 다시_시도 ลองใหม่ ลองอีก",
    "success": "éxito correctamente sucesso succès réussi erfolgreich con_successo riuscit "
    "succesvol gelukt pomyślnie úspěšně lyckades başarıyla berhasil thành_công успешн 成功 完成 "
    "完了 성공 완료 สำเร็จ सफल بنجاح",
}
_GOOD_NEWS = ("no error", "no results", "success")
_MEANINGS = {
    fold(stem.replace("_", " ")): gloss
    for gloss, stems in _GLOSSES.items()
    for stem in stems.split()
}
_FOREIGN = re.compile(
    "(?<![a-z])(?:{})|{}".format(
        *(
            "|".join(re.escape(s) for s in sorted(_MEANINGS, reverse=True) if s.isascii() == latin)
            for latin in (True, False)
        )
    )
)
_READ = 400


def glosses(text: str) -> list[str]:
    """What a text in another language says of failure or success, in English."""
    found = _FOREIGN.findall(fold(text[:_READ]).replace("’", "'") + " ")
    return list(dict.fromkeys(_MEANINGS[stem] for stem in found))


def sounds_like_failure(text: str) -> bool:
    # A code such as `RateLimited` or OVER_QUOTA is words too.
    words = text[:_READ].lower().replace("’", "'") + "\n" + spelled_key(text[:80])
    if _ENGLISH.search(words) or (" " not in text and {"no", "not"} & set(key_words(text[:80]))):
        return text.lower() != "no"
    return any(gloss not in _GOOD_NEWS for gloss in glosses(text))
