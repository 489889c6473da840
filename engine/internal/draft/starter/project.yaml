# yaml-language-server: $schema=.triage/project.schema.json
# triage finds this file by itself, from this folder and those below it.
version: 1

# Rule files and scripts, or folders of them. Paths are relative to this file.
rules: [rules]

# Your own packages. Signatures are made of their frames.
# app: [com.acme]

# Frames to leave out of signatures, such as your own assertion helpers.
# skip: ["com.acme.util.Checks.*"]

# Jars, class folders or DLLs, which give frames their lines and FINALLY.
# symbols: [build/libs]

# Text that rules and scripts see as params, and folders that scripts can load from as "@common//file.star".
# params: {stage: test}
# libraries: {common: ../platform/triage}

# Bundled rules to turn off, or to give another severity.
# disable: [corrupt-in-finally]
# severity: {corrupt-in-finally: warning}
