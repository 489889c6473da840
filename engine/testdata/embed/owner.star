"""Says which teams have code on a failing thread."""

def triage(walk):
    if walk.failing:
        return finding("teams", ", ".join([team(f) for f in walk.frames]), severity = "info")
    return None
