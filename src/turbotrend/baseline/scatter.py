from turbotrend.core.channels import Channel

_S = {
    "ng": 0.3,
    "fan_speed": 0.5,
    "tgt": 0.4,
    "fuel_flow": 1.5,
    "p3": 1.0,
    "torque": 1.5,
    "vibration": 15,
    "oat": 0.4,
    "tat": 0.4,
    "np": 1.0,
    "nr": 1.0,
}


def scatter(channel: Channel) -> float:
    return _S.get(channel.name, 3.0)
