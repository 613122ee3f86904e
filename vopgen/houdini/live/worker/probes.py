def probes(folder):
    return []
