"""What the methods on frozen features share.

Scores are (episodes, ways, images) in here: with the classes on the middle axis, a softmax over them is vectorised.
"""
