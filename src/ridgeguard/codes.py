"""Why a print got no decision: a stable code, its cause, and advice for the person scanning."""

from enum import StrEnum
from typing import Self

_CALL = "Ask the operator for help."


class Code(StrEnum):
    reason: str
    advice: str

    def __new__(cls, word: str, reason: str, advice: str) -> Self:
        code = str.__new__(cls, word)
        code._value_, code.reason, code.advice = word, reason, advice
        return code

    TOO_SMALL = "too_small", "the image is too small to hold a finger", _CALL
    TOO_LARGE = "too_large", "the image is far larger than one finger", _CALL
    NO_FINGER = "no_finger", "no ridges were found", "Put your finger on the scanner."
    SEVERAL_FINGERS = (
        "several_fingers",
        "the image shows more than one finger: cut it into one image for each",
        "Use one finger only.",
    )
    PARTIAL = (
        "partial",
        "too little of the finger shows",
        "Lay your finger flat, in the middle of the scanner.",
    )
    FAINT = (
        "faint",
        "the print is far fainter than this sensor's",
        "Wipe the scanner, moisten a dry finger, and press a little harder.",
    )
    UNCLEAR = (
        "unclear",
        "the ridges are too unclear",
        "Dry your finger, and hold it still without pressing hard.",
    )
    BLURRED = "blurred", "the print is blurred", "Hold your finger still."
    NOISY = "noisy", "the print is dusty or noisy", "Wipe the scanner and your finger."
    COMPRESSED = (
        "compressed",
        "the image lost detail after capture: keep it lossless, at JPEG 75 or at WSQ 15:1",
        _CALL,
    )
    INVERTED = "inverted", "the image is a negative of this sensor's", _CALL
    UNKNOWN_SENSOR = (
        "unknown_sensor",
        "the print matches no sensor in this model: "
        "add its sensor with `ridgeguard adapt` and about 20 live prints",
        _CALL,
    )
    MIXED_SENSORS = "mixed_sensors", "the frames of the touch come from different sensors", _CALL
    UNREADABLE = "unreadable", "the input can't be read as a print", _CALL
