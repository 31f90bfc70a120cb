// An ordinary Hardhat project, pointed at the node that the suite has started.
require("@nomicfoundation/hardhat-ethers");

module.exports = {
  solidity: "0.8.30",
  defaultNetwork: "localhost",
  networks: { localhost: { url: process.env.DEVNET_URL, timeout: 120_000 } },
};
