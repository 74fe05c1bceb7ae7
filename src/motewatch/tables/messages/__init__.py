"""From the messages of MQTT and LoRaWAN systems to flat records, for logs and live alike."""
