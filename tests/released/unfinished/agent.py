import os
import time


def answer(question):
    with open("asked.txt", "a") as asked:
        asked.write(question + "\n")
    if "3" in question and os.environ.get("HANG"):
        time.sleep(60)
    return str(int(question.split()[2]) + 1)
