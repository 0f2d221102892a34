#include "variants/graph/graph_file.hpp"

#include <gtest/gtest.h>

#include "core/error.hpp"

namespace warpfit::graph {
namespace {

using Edges = std::vector<Edge>;

EdgeList read(std::string_view text) { return parse_graph(text, "g", {.weights = true}); }

std::string error_of(std::string_view text, const std::string& file = "g") {
  try {
    parse_graph(text, file, {.weights = true});
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(GraphFile, ReadsTheSameGraphFromEveryFormatAndSpelling) {
  for (const char* text : {
           "%%MatrixMarket matrix coordinate real general\n% note\n3 3 3\n1 2 0.5\n2 3 2e0\n3 3 +7\n",
           "%MatrixMarket MATRIX Coordinate Real General\r\n\r\n 3\t3 3 \r\n1 2 .5\r\n2 3 2\r\n3 3 7",
           "c note\np sp 3 3\nc more\na 1 2 0.5\na 2 3 2\na 3 3 7\n",
           "p max 3 3\nn 1 s\nn 3 t\na 1 2 0.5\na 2 3 2\na 3 3 7\n",
           "# FromNodeId\tToNodeId\n0\t1\t0.5\n1\t2\t2\n\n2\t2\t7\n",
           "0 1 0.5 1999\r1 2 2 2000\r2 2 7 2001\r",
           "0.0e+00 1.0e+00 5.0e-01\n1.0 2.0 2.0\n2 2 7\n",
           "0, 1, 0.5\n1, 2, 2\n2, 2, 7\n",
           "\"from\";\"to\";\"km\"\n\"0\";\"1\";\"0.5\";\n;;\n1;2;2;\n2;2;7;\n",
           "Id,Weight,Target,Source\n9,0.5,1,0\n8,2,2,1\n7,7,2,2\n",
           ",source,target,weight\n0,0,1,0.5\n1,1,2,2\n2,2,2,7\n",
           "#NAME of the graph\nid,from,to,cost\n1,0,1,0.5\n#9,9,9,9\n#REF!,1,2,2\n% note\n3,2,2,7\n",
           ",u,v,w\n0,0,1,0.5\n1,1,2,2\n2,2,2,7\n",
           "w,v,u,\n0.5,1,0,0\n2,2,1,1\n7,2,2,2\n",
           "from,w,km\n0,1,0.5\n1,2,2\n2,2,7\n",
           ",0,1,2\n0,0,1,0.5\n1,1,2,2\n2,2,2,7\n",
           "\tsource\ttarget\tweight\n5\t0\t1\t0.5\n9\t1\t2\t2\n2\t2\t2\t7\n",
           " a b c\n0 0 1 0.5\n1 1 2 2\n2 2 2 7\n",
           "Unnamed: 0,a,b,c\n0,0,1,0.5\n1,1,2,2\n2,2,2,7\n",
           "\"from\" \"to\" \"weight\"\n\"4\" 0 1 0.5\n\"7\" 1 2 2\n\"8\" 2 2 7\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,0.5\n\"2\",1,2,2\n\"3\",2,2,7\n",
           "edge_id,source_id,target_id,weight\n70,0,1,0.5\n71,1,2,2\n75,2,2,7\n",
           "Road name\tFrom node\tTo node\tkm\nHigh St\t0\t1\t0.5\nA 1\t1\t2\t2\nRing\t2\t2\t7\n",
           "name,u,v,key,length\n\"High St, north\",0,1,0,0.5\nA1,1,2,0,2\nRing,2,2,0,7\n",
           "% asym posweighted\n0 1 0.5\n1 2 2\n2 2 7\n",
           "# Directed graph (each unordered pair of nodes is saved once): undirected.txt\n0 1 0.5\n1 2 2\n2 2 7\n",
           "10 3000 0.5\n3000 4294967295 2\n4294967295 4294967295 7\n",
       }) {
    const EdgeList list = read(text);
    EXPECT_EQ(list.nodes, 3U) << text;
    EXPECT_FALSE(list.undirected) << text;
    EXPECT_EQ(list.edges, (Edges{{0, 1, 0.5F}, {1, 2, 2}, {2, 2, 7}})) << text;
  }
}

TEST(GraphFile, SymmetricMatricesAndDimacsEdgesAreUndirectedAndKeepLoneNodes) {
  for (const char* text : {"%%MatrixMarket matrix coordinate pattern symmetric\n9 9 1\n2 1\n", "p edge 9 1\ne 2 1\n"}) {
    const EdgeList list = read(text);
    EXPECT_EQ(list.nodes, 9U);
    EXPECT_TRUE(list.undirected);
    EXPECT_EQ(list.edges, (Edges{{1, 0, 1}}));
  }
}

TEST(GraphFile, EdgeListsAreUndirectedIfTheySaySo) {
  for (const char* text : {"% sym unweighted\n% 2 3 3\n0 1\n1 2\n", "%sym unweighted\n0 1 5 1999\n1 2 5 2000\n",
                           "# Undirected graph: roads.txt\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n"}) {
    const EdgeList list = read(text);
    EXPECT_TRUE(list.undirected) << text;
    EXPECT_EQ(list.edges, (Edges{{0, 1, 1}, {1, 2, 1}})) << text;
  }
  EXPECT_EQ(Graph(read("# Undirected graph\n0 1\n1 0\n1 2\n2 1\n"), {}).targets.size(), 4U);
}

TEST(GraphFile, TheSidesOfABipartiteGraphAreDifferentNodes) {
  const EdgeList list = read("% bip unweighted\n1 1\n1 2\n2 1\n");
  EXPECT_TRUE(list.undirected);
  EXPECT_EQ(list.edges, (Edges{{1, 3, 1}, {1, 4, 1}, {2, 3, 1}}));
}

TEST(GraphFile, ReadsMetisWhateverTheFileIsCalled) {
  for (const char* file : {"g", "g.graph", "g.METIS"}) {
    for (const char* text : {"% note\n4 2\n2 4\n1\n\n1\n", "4 2 10 2\r\n5 6 2 4\r\n% note\r\n5 6 1\r\n5 6\r\n5 6 1",
                             "4 2 111\n9 8 2 1 4 1\n9 8 1 1\n9 8\n9 8 1 1\n\n\n"}) {
      const EdgeList list = parse_graph(text, file, {.weights = true});
      EXPECT_EQ(list.nodes, 4U) << text;
      EXPECT_TRUE(list.undirected) << text;
      EXPECT_EQ(list.edges, (Edges{{0, 1, 1}, {0, 3, 1}})) << text;
    }
  }
  EXPECT_EQ(read("3 1 001\n2 7\n1 7\n").edges, (Edges{{0, 1, 7}}));
  // Every line of a ring has two numbers, as in an edge list.
  EXPECT_EQ(Graph(read("5 5\n2 5\n1 3\n2 4\n3 5\n4 1\n"), {}).targets.size(), 10U);
}

TEST(GraphFile, EdgeListsAreNotTakenForMetisOrAnIndex) {
  EXPECT_EQ(read("from,to\n1,0,5\n0,1,6\n").edges, (Edges{{1, 0, 5}, {0, 1, 6}}));
  EXPECT_EQ(read("3 2\n2 3\n3 1\n").edges.size(), 3U);
  EXPECT_EQ(parse_graph("3 9\n2 3\n", "web.graph", {}).edges.size(), 2U);
  EXPECT_EQ(read("0 1 3\n1 2 5\n2 3 1\n3 4 4\n4 5 2\n5 0 2\n").edges.back(), (Edge{5, 0, 2}));
}

TEST(GraphFile, MistakesInMetisNameIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"3 2\n2\n1 3\n", "g.graph:3: the file ends after 3 neighbours, and METIS's line 1 declares 2 edges"},
      {"3 1\n2\n\n1\n", "g.graph: METIS lists each edge at both its ends, and nodes 1 and 2 do not agree"},
      {"2 1\n1\n0\n", "g.graph:2: node 1 lists itself"},
      {"2 1\n2\n0\n", "g.graph:3: a METIS node is '0', outside the limits of 1 to 2"},
      {"2 1\n2\n1\n1\n", "g.graph:4: this is one node more than the 2"},
      {"2 1 1\n2\n1 5\n", "g.graph:2: by METIS's format on line 1"},
      {"3 3\n2 3\n1 3\n1 1\n", "g.graph: METIS lists each edge at both its ends"},
      {"2 1 7\n2\n1\n", "g.graph:1: each digit of METIS's format"},
      {"300000000 1\n2\n1\n", "g.graph:1: METIS's number of nodes is '300000000', outside the limits"},
  };
  for (const auto& [text, start] : cases) EXPECT_EQ(error_of(text, "g.graph").substr(0, start.size()), start);
}

TEST(GraphFile, ValuesThatAreNoLengthsMatterOnlyToShortestPaths) {
  for (const char* text : {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 -4\n",
                           "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n1 2 1 1\n", "0 1 friend\n"}) {
    EXPECT_EQ(parse_graph(text, "g", {}).edges, (Edges{{0, 1, 1}}));
    EXPECT_THROW(read(text), InputError);
  }
}

TEST(GraphFile, MistakesNameTheirLineAndCause) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "g: the file has no edges"},
      {"source,target\n", "g: the file has no edges"},
      {"0 1\r\n\r\n1 x\r\n", "g:3: a node must be a whole number from 0 to 4294967295, not 'x'"},
      {"0 x\n", "g:1: a node must be a whole number"},
      {"0,1\n#DIV/0!,2\n", "g:2: a node must be a whole number from 0 to 4294967295, not '#DIV/0!'"},
      {"0 1\n#DIV/0!\n", "g:2: expected 2 fields as on line 1, and found '#DIV/0!'"},
      {"#N/A;#N/A\n0;1\n", "g:1: a node must be a whole number from 0 to 4294967295, not '#N/A'"},
      {"from,to\n\"#REF!\",\"2\"\n", "g:2: a node must be a whole number from 0 to 4294967295, not '#REF!'"},
      {"0 1\n-1 2\n", "g:2: a node is '-1', outside the limits"},
      {"0 1.5\n", "g:1: a node must be a whole number"},
      {"0 99999999999999999999\n", "g:1: a node is '99999999999999999999', outside the limits"},
      {"0 1 5\n1 2\n", "g:2: expected 3 fields as on line 1, and found '1 2'"},
      {"7\n", "g:1: expected an edge"},
      {"0;1;0,5\n", "g:1: the weight must be a number, not '0,5': write a decimal point"},
      {"0 1 nan\n", "g:1: the weight is 'nan'"},
      {"0 1 1e39\n", "g:1: the weight is '1e39'"},
      {"weight,a,b\n1,2,3\n", "g:1: cannot tell which columns"},
      {"X,a,b\n1,5,6\n2,7,8\n", "g:1: cannot tell which columns"},
      {"from,to,weight\n0,1,\n", "g:2: the weight is empty"},
      {"a,b\n3,6,7\n5,1,2\n", "g:2: this row has 3 fields, and the heading on line 1 names 2"},
      {"0,3,1\n1,0,4\n2,0,2\n3,1,2\n4,1,3\n", "g:1: the first column counts the rows"},
      {"\"1\" 0 1\n\"2\" 1 2\n", "g:1: the first column counts the rows"},
      {"% bip\n4294967295 1\n", "g: the node numbers of this bipartite graph's two sides"},
      {"0 \x1b[2J\n", "g:1: a node must be a whole number from 0 to 4294967295, not '?[2J'"},
      {std::string("\x1f\x8b\x08\0", 4), "g: not a UTF-8 text file: unpack it"},
      {"0 1\n" + std::string(2 << 20, '1'), "g:2: the line is over the limit of 1 MiB"},
      {banner, "g:1: the file ends before"},
      {banner + "3 4 1\n", "g:2: a graph's matrix must be square, and this one is 3 by 4"},
      {banner + "3 3 1\n0 1 1\n", "g:3: a node is '0', outside the limits of 1 to 3"},
      {banner + "3 3 1\n1 2\n", "g:3: expected 'ROW COLUMN VALUE'"},
      {banner + "3 3 1\n1 2 -1\n", "g:3: the weight is '-1', and shortest paths need"},
      {banner + "3 3 1\n1 2 1\n2 3 1\n", "g:4: this is one edge more than the 1 that line 2 declares"},
      {banner + "3 3 1000000000\n1 2 1\n", "g:3: the file ends after 1 of the 1000000000 edges"},
      {banner + "3000000000 3000000000 1\n", "g:2: the number of nodes is '3000000000', outside the limits"},
      {"%%MatrixMarket matrix array real general\n",
       "g:1: the format is 'array', and a graph needs one of: coordinate"},
      {"c\na 1 2 3\n", "g:2: a DIMACS file needs its 'p' line"},
      {"p sp 2 1\na 1 3 1\n", "g:2: a node is '3', outside the limits of 1 to 2"},
      {"p sp 2 1\nx 1 2 1\n", "g:2: expected 'a FROM TO WEIGHT'"},
      {"p sp 2 2000000000\n", "g:1: the number of edges is '2000000000', outside the limits"},
  };
  for (const auto& [text, start] : cases) EXPECT_EQ(error_of(text).substr(0, start.size()), start);
  EXPECT_EQ(error_of("3 3 1\n1 2 1\n", "g.mtx"), "g.mtx:1: a Matrix Market file must start with '%%MatrixMarket'");
}

}  // namespace
}  // namespace warpfit::graph
