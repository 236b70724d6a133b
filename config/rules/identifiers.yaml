# Digits that are part of a name, and so stay in a message: a width, an algorithm's name or a tool's error code.
variables:
  - '\b(?![a-fA-F]+\d+\b)[A-Za-z]+_?(?:128|192|224|256|384|512)\b(*SKIP)(*FAIL)'
  - '\b(?i:(?:ed|x|curve)25519|x509|[hx]26[45]|i[3-6]86|x86_64|utf[-_](?:8|16|32)|sha-(?:1|256|384|512)|3des)\b(*SKIP)(*FAIL)'
  - '\b(?:E|CS|CA|IL|NU|TS|MSB|LNK|SYSLIB|NETSDK)\d{4}\b(*SKIP)(*FAIL)'
