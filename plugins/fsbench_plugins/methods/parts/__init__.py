"""What the methods share.

On frozen features, scores are (episodes, ways, images) in here: with the classes on the middle axis, a softmax over
them is vectorised.
"""
