"""Some surroundings, and what the scenes of their columns share."""

from .peers import Peers
from .scene import Scene
from .seasons import Clock, Lags
from .surroundings import Surroundings


class Stage:
    def __init__(self, surroundings: Surroundings, peers: Peers | None) -> None:
        self.surroundings, self.peers = surroundings, peers
        self.slots = peers.look_up(surroundings.places) if peers else None
        self.lags: dict[Clock, Lags] = {}

    def scene(self, column: int, clock: Clock) -> Scene:
        if clock.period and clock not in self.lags:  # one period at a time, to save memory
            self.lags = {clock: Lags(self.surroundings, clock)}
        peer_means = self.peers.means[column, self.slots] if self.peers else None
        return Scene(self.surroundings, column, self.lags.get(clock), peer_means)
