"""Whether a column looks personal, by its name or by the shape of its values.

A baseline holds categories and edges, and goes to version control.
"""

import re
from collections.abc import Mapping

_WHOSE = (
    "first|last|middle|full|given|family|maiden|nick|user|real|legal|display|login|person|contact"
    "|cust|customer|client|borrower|applicant|member|employee|patient|holder|cardholder|owner"
    "|account|acct|spouse|guarantor|payee|payer|sender|recipient|beneficiary|insured|driver"
)
_NUMBER = "( ?(number|num|nbr|no|nr))"
# A name must end with one of these, as in `customer_email`: `email_domain` is a model's input.
_PERSONAL_NAME = re.compile(
    r"(^(name|pan|mail|customer|client|borrower|applicant|(card ?)?holder|客户|借款人|申请人)"
    rf"|(^| )(({_WHOSE}) ?(name|nm)|surname|[fl]name|e ?mail( ?addr(ess)?)?"
    rf"|((tele|cell|mobile)?phone|mobile|tel|cell|fax|msisdn|ssn|iban|passport|imei){_NUMBER}?"
    r"|(id|identity|card|cc|account|acct|cert|licen[sc]e|social security|tax|contact)"
    rf"{_NUMBER}|id ?card{_NUMBER}?|(national|tax) id|bank (account|card)|credit card"
    r"|address( line)?|addr|street|ip|dob|birth ?(date|day)|date of birth|password)"
    r"|姓名|名字|(客户|用户|借款人|申请人|持卡人|联系人)名称?|联系人|户名|邮箱(地址)?|电子邮件|邮件"
    r"|(手机|电话|身份证|护照|银行卡)(号码?)?|(证件|卡|账|帐|微信|车牌|社保)号码?|联系方式"
    r"|地址|住址|生日|出生日期|密码)( \d)?$"
)
_SHAPES = {
    "e-mail addresses": r"[^@\s]+@[^@\s]+\.\w{2,}",
    "identity numbers": r"[1-9]\d{5}(19|20)\d\d[01]\d[0-3]\d{4}[\dXx]|\d{3}-\d\d-\d{4}",
    "phone numbers": r"(\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|\+\d[\d ()-]{8,17}"
    r"|(1[ .-])?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|0\d{1,4}[ -]?\d{3,4}[ -]?\d{4}",
    "card or account numbers": r"\d{4}([ -]\d{4}){3}([ -]?\d{1,3})?|\d{4}[ -]\d{6}[ -]\d{5}"
    r"|[A-Z]{2}\d\d( ?[A-Z\d]){11,30}",
    "IP addresses": r"\d{1,3}(\.\d{1,3}){3}",
}
#: Amounts this large differ in length, or are round. Phone, card and identity numbers do not.
_LONG_NUMBER = re.compile(r"\d{9,}(?<!000)")
#: So few values, each in many rows, are classes or flags whatever the name: `phone` is yes or no.
_FEW_VALUES = 5


def looks_personal(name: str, values: Mapping[str, int]) -> str | None:
    """Why, if it does. `values` are the first rows, by value."""
    rows = sum(values.values())
    for what, pattern in _SHAPES.items():
        shaped = re.compile(pattern).fullmatch
        fitting = sum(n for value, n in values.items() if shaped(value.strip()))
        # Large amounts meet a shape of bare digits now and then. Text does not, by chance.
        if fitting > rows * (0.9 if all(map(str.isdigit, values)) else 0.2):
            return f"looks personal: it holds {what}"
    long = [value for value in values if _LONG_NUMBER.fullmatch(value)]
    lengths = set(map(len, long))
    if sum(map(values.__getitem__, long)) > 0.9 * rows and (len(lengths) == 1 or min(lengths) > 12):
        return "looks personal: it holds long numbers, such as those of phones or cards"
    words = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[^\x00-\x7f])(?=\d)|[\W_]+", " ", name)
    if _PERSONAL_NAME.search(words.strip().lower()) and not _is_model_input(values):
        return "looks personal, by its name"
    return None


def _is_model_input(values: Mapping[str, int]) -> bool:
    """A flag, a class or a small measure, as in `has_phone` or `years_at_address`."""
    if values and all(re.fullmatch(r"-?\d{1,3}(\.\d+)?|-?9{4}", value) for value in values):
        return True
    return 0 < len(values) <= min(_FEW_VALUES, sum(values.values()) / 10)
