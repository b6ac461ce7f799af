# A dedicated server's image, for any game whose session has a NetDedicated.
# It has not been built, nor run on a cluster.
#
# Export the game for Linux as a dedicated server, to a file named `server.x86_64` in a folder of its own. Then:
#   cp deploy/server.cfg FOLDER && docker build --file deploy/Dockerfile --tag my-game FOLDER
FROM debian:13-slim

RUN useradd --uid 10001 --create-home server
WORKDIR /game
COPY . .
USER 10001

# The game, voice and kill-cam clips, and WebSocket.
EXPOSE 27015/udp 27016/udp 27017/udp 27015/tcp

# No shell stands between, so SIGTERM reaches the server. Flags given to the container follow these, and win.
ENTRYPOINT ["/game/server.x86_64", "--headless", "--", "--server", "--config", "/game/server.cfg"]
