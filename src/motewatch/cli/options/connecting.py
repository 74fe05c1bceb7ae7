"""The options on reaching an MQTT broker, which `watch` and `replay` share."""

from motewatch.cli.options.declaring import choice, file, together

access = together(
    choice("--mqtt", ["5", "3.1.1"], "The version of MQTT.  [default: 5, or else 3.1.1]"),
    file("--password-file", "Holds the user's password; or set MOTEWATCH_MQTT_PASSWORD."),
    file("--ca-file", "The authority to trust for mqtts://, not the system's."),
    file("--cert-file", "A client certificate to show the broker."),
    file("--key-file", "Its key, if that is in a file of its own."),
)
ACCESS = ("mqtt", "password_file", "ca_file", "cert_file", "key_file")  # as `Broker.at` takes them
